import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;

/**
 * Runs a checker, and ends one that crashes with testlib's code for its own failure. Java would exit
 * with 1, which is testlib's code for a wrong answer.
 */
final class TribunalCrashGuard {
    private TribunalCrashGuard() {}

    /** The first argument is the checker's class. */
    public static void main(String[] args) throws ReflectiveOperationException {
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            (error instanceof InvocationTargetException ? error.getCause() : error).printStackTrace();
            Runtime.getRuntime().halt(3);
        });

        Method main = Class.forName(args[0]).getMethod("main", String[].class);
        main.setAccessible(true);
        main.invoke(null, (Object) Arrays.copyOfRange(args, 1, args.length));
    }
}
