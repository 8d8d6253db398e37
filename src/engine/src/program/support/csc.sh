#!/bin/sh
# Runs the newest SDK's compiler itself. `dotnet build` would need a project, a server and seconds.
set -eu
dotnet=$1
shift
root=$(dirname "$(readlink -f "$dotnet")")
newest() { printf '%s\n' "$@" | sort -V | tail -n 1; }
runtime=$(newest "$root"/shared/Microsoft.NETCore.App/*)
references=$(newest "$root"/packs/Microsoft.NETCore.App.Ref/*/ref/*)

printf '{"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "%s"}}}' \
    "$(basename "$runtime")" >a.runtimeconfig.json
printf -- '-r:"%s"\n' "$references"/*.dll >.references
# What every new project imports.
printf 'global using %s;\n' System System.Collections.Generic System.IO System.Linq System.Threading \
    System.Threading.Tasks >.usings.cs

exec "$dotnet" "$(newest "$root"/sdk/*/Roslyn/bincore/csc.dll)" -nologo -optimize+ -unsafe -warn:0 \
    -d:ONLINE_JUDGE -out:a.dll @.references .usings.cs "$@"
