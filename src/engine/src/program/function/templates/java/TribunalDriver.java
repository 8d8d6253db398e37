// Calls a submission's function. docs/functions.md describes what it reads and writes.

import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.reflect.Array;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

final class TribunalValues {
    private static final int MAX_DEPTH = 16;

    private final String input = new String(System.in.readAllBytes(), StandardCharsets.ISO_8859_1);
    private final FileOutputStream result = new FileOutputStream("tribunal-result.json");
    private final StringBuilder json = new StringBuilder();
    private int at;

    TribunalValues() throws IOException {}

    /** Reads one value. If a list lies at some depth, {@code items} has the class of its items there. */
    Object read(int depth, Class<?>... items) {
        char tag = input.charAt(at);
        int end = input.indexOf(' ', at);
        String text = input.substring(at + 1, end);
        at = end + 1;

        switch (tag) {
            case 'i':
                return Long.valueOf(text);
            case 'r':
                return Double.valueOf(text);
            case 'b':
                return text.equals("1");
            case 's':
                byte[] bytes = new byte[text.length() / 2];
                for (int index = 0; index < bytes.length; index++) {
                    bytes[index] = (byte) Integer.parseInt(text, 2 * index, 2 * index + 2, 16);
                }
                return new String(bytes, StandardCharsets.UTF_8);
            case 'l':
                Object array = Array.newInstance(items[depth], Integer.parseInt(text));
                for (int index = 0, length = Array.getLength(array); index < length; index++) {
                    Array.set(array, index, read(depth + 1, items));
                }
                return array;
            case 'm':
                Map<Object, Object> map = new LinkedHashMap<>();
                for (int left = Integer.parseInt(text); left > 0; left--) {
                    map.put(read(depth, items), read(depth + 1, items));
                }
                return map;
            default:
                return null;
        }
    }

    void finish(Object value) throws IOException {
        write(value, 0);
        result.write(json.toString().getBytes(StandardCharsets.UTF_8));
    }

    private void write(Object value, int depth) {
        if (value == null || value instanceof Number || value instanceof Boolean) {
            json.append(value);
        } else if (value instanceof String) {
            json.append('"');
            for (char letter : ((String) value).toCharArray()) {
                if (letter < ' ' || letter > '~' || letter == '"' || letter == '\\') {
                    json.append("\\u").append(Integer.toHexString(0x10000 + letter), 1, 5);
                } else {
                    json.append(letter);
                }
            }
            json.append('"');
        } else if (depth > MAX_DEPTH) {
            json.append("...");
        } else if (value instanceof List) {
            write(((List<?>) value).toArray(), depth);
        } else if (value.getClass().isArray()) {
            json.append('[');
            for (int index = 0, length = Array.getLength(value); index < length; index++) {
                json.append(index == 0 ? "" : ", ");
                write(Array.get(value, index), depth + 1);
            }
            json.append(']');
        } else if (value instanceof Map) {
            String separator = "";
            json.append('{');
            for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
                json.append(separator);
                write(entry.getKey(), depth + 1);
                json.append(": ");
                write(entry.getValue(), depth + 1);
                separator = ", ";
            }
            json.append('}');
        } else {
            json.append('<').append(value.getClass().getSimpleName()).append('>');
        }
    }

    /** Removes the last frame of the stack trace, which the student never saw. */
    static Throwable withoutDriver(Throwable error) {
        StackTraceElement[] frames = error.getStackTrace();
        error.setStackTrace(Arrays.copyOf(frames, Math.max(0, frames.length - 1)));
        return error;
    }
}
