#!/bin/sh
# Builds a project with make, and copies its program to .program, the only file that is kept.
# The arguments are make's path, the Makefile's folder, the program, "checked" or "plain", and the
# target if there is one.
make=$1 folder=$2 program=$3 mode=$4 work=$PWD
shift 4

# Valgrind names lines only with debug information, and cannot run a program that has a sanitizer.
if [ "$mode" = checked ]; then
    mkdir .compilers
    for name in cc gcc clang c++ g++ clang++; do
        real=$(command -v "$name") || continue
        printf '#!/bin/sh\nexec "%s" -g1 "$@" -fno-sanitize=all\n' "$real" >".compilers/$name"
    done
    PATH=$work/.compilers:$PATH
fi

# A submission's files come without their permissions, and the Makefile may run its scripts.
chmod -R u+x . && cd "$folder" && "$make" "$@" || exit 1
if [ ! -f "$program" ]; then
    echo "error: make left no file called $program; have the Makefile build that"
    exit 1
fi
cp -- "$program" "$work/.program" || exit 1
