// Calls a submission's function. docs/functions.md describes what it reads and writes.

class TribunalValues {
    private val tokens = java.util.StringTokenizer(String(System.`in`.readBytes(), Charsets.ISO_8859_1))
    private val result = java.io.FileOutputStream("tribunal-result.json")
    private val json = StringBuilder()

    fun read(): Any? {
        val token = tokens.nextToken()
        val text = token.substring(1)
        return when (token[0]) {
            'i' -> text.toLong()
            'r' -> text.toDouble()
            'b' -> text == "1"
            's' -> String(ByteArray(text.length / 2) { text.substring(2 * it, 2 * it + 2).toInt(16).toByte() })
            'l' -> MutableList(text.toInt()) { read() }
            'm' -> LinkedHashMap<Any?, Any?>().apply { repeat(text.toInt()) { put(read(), read()) } }
            else -> null
        }
    }

    fun finish(value: Any?) {
        write(value, 0)
        result.write(json.toString().toByteArray())
    }

    private fun write(value: Any?, depth: Int) {
        when {
            value == null || value is Number || value is Boolean -> json.append(value.toString())
            value is String -> {
                json.append('"')
                for (letter in value) {
                    val isPlain = letter in ' '..'~' && letter != '"' && letter != '\\'
                    if (isPlain) json.append(letter) else json.append("\\u").append(letter.code.toString(16).padStart(4, '0'))
                }
                json.append('"')
            }
            depth > 16 -> json.append("...")
            value is List<*> -> {
                json.append('[')
                value.forEachIndexed { index, item ->
                    if (index > 0) json.append(", ")
                    write(item, depth + 1)
                }
                json.append(']')
            }
            value is Map<*, *> -> {
                json.append('{')
                value.entries.forEachIndexed { index, entry ->
                    if (index > 0) json.append(", ")
                    write(entry.key, depth + 1)
                    json.append(": ")
                    write(entry.value, depth + 1)
                }
                json.append('}')
            }
            value.javaClass.isArray ->
                write(List(java.lang.reflect.Array.getLength(value)) { java.lang.reflect.Array.get(value, it) }, depth)
            else -> json.append('<').append(value.javaClass.simpleName).append('>')
        }
    }
}
