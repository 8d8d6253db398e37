// Calls a submission's function. docs/functions.md describes what it reads and writes.

#include <cstdio>
#include <cstdlib>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

inline std::FILE *tribunal_result;

inline void tribunal_start() { tribunal_result = std::fopen("tribunal-result.json", "w"); }

// Returns the next token, without its tag.
inline std::string tribunal_token() {
    std::string text;
    getchar_unlocked();
    for (int letter; (letter = getchar_unlocked()) > ' ';) text += static_cast<char>(letter);
    return text;
}

inline void tribunal_read(long long &value) { value = std::stoll(tribunal_token()); }
inline void tribunal_read(double &value) { value = std::strtod(tribunal_token().c_str(), nullptr); }
inline void tribunal_read(bool &value) { value = tribunal_token() == "1"; }

inline void tribunal_read(std::string &value) {
    const std::string hex = tribunal_token();
    const auto digit = [](char letter) { return letter <= '9' ? letter - '0' : letter - 'a' + 10; };
    for (std::size_t at = 0; at < hex.size(); at += 2) {
        value += static_cast<char>(16 * digit(hex[at]) + digit(hex[at + 1]));
    }
}

template <class T> void tribunal_read(std::map<std::string, T> &value);
template <class T> void tribunal_read(std::optional<T> &value);

template <class T> void tribunal_read(std::vector<T> &value) {
    value.resize(std::stoull(tribunal_token()));
    for (auto &&place : value) {
        T item{};
        tribunal_read(item);
        place = std::move(item);
    }
}

template <class T> void tribunal_read(std::map<std::string, T> &value) {
    for (auto left = std::stoull(tribunal_token()); left > 0; left--) {
        std::string key;
        tribunal_read(key);
        tribunal_read(value[key]);
    }
}

template <class T> void tribunal_read(std::optional<T> &value) {
    if (std::ungetc(std::getchar(), stdin) == 'n') {
        tribunal_token();
    } else {
        tribunal_read(value.emplace());
    }
}

// A result is written as the type that it has, and the grader decides whether that is right.
template <class T> std::enable_if_t<std::is_arithmetic_v<T>> tribunal_write(T value) {
    if constexpr (std::is_same_v<T, bool>) {
        std::fputs(value ? "true" : "false", tribunal_result);
    } else if constexpr (std::is_integral_v<T>) {
        std::fputs(std::to_string(value).c_str(), tribunal_result);
    } else {
        std::fprintf(tribunal_result, "%.16e", static_cast<double>(value));
    }
}

inline void tribunal_write(const std::string &value) {
    std::fputc('"', tribunal_result);
    for (const unsigned char letter : value) {
        if (letter < ' ' || letter == '"' || letter == '\\') {
            std::fprintf(tribunal_result, "\\u%04x", letter);
        } else {
            putc_unlocked(letter, tribunal_result);
        }
    }
    std::fputc('"', tribunal_result);
}

template <class T> void tribunal_write(const std::map<std::string, T> &value);
template <class T> void tribunal_write(const std::optional<T> &value);

template <class T> void tribunal_write(const std::vector<T> &value) {
    std::fputc('[', tribunal_result);
    for (std::size_t at = 0; at < value.size(); at++) {
        std::fputs(at == 0 ? "" : ", ", tribunal_result);
        tribunal_write(static_cast<const T &>(value[at]));
    }
    std::fputc(']', tribunal_result);
}

template <class T> void tribunal_write(const std::map<std::string, T> &value) {
    std::fputc('{', tribunal_result);
    for (auto entry = value.begin(); entry != value.end(); ++entry) {
        std::fputs(entry == value.begin() ? "" : ", ", tribunal_result);
        tribunal_write(entry->first);
        std::fputs(": ", tribunal_result);
        tribunal_write(entry->second);
    }
    std::fputc('}', tribunal_result);
}

template <class T> void tribunal_write(const std::optional<T> &value) {
    if (value) {
        tribunal_write(*value);
    } else {
        std::fputs("null", tribunal_result);
    }
}
