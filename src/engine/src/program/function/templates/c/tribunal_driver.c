// Calls a submission's function. docs/functions.md describes what it reads and writes.

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

FILE *tribunal_result;

void tribunal_start(void) { tribunal_result = fopen("tribunal-result.json", "w"); }

// A function may free its arguments or not, so they stay reachable and never count as leaks.
void **tribunal_blocks;

// Never returns NULL, even for no items.
void *tribunal_allocate(size_t count, size_t size) {
    static size_t len, room;
    if (len == room) tribunal_blocks = realloc(tribunal_blocks, (room = 2 * room + 8) * sizeof(void *));
    void *memory = malloc(count == 0 ? 1 : count * size);
    if (!memory || !tribunal_blocks) abort();
    return tribunal_blocks[len++] = memory;
}

// Returns the next token, without its tag. The text lasts until the next call.
const char *tribunal_token(size_t *len) {
    static char *text;
    static size_t room;
    ssize_t count = getdelim(&text, &room, ' ', stdin);
    if (count < 2) abort();
    if (len) *len = (size_t)count - 2;
    return text + 1;
}

bool tribunal_take_null(void) { return ungetc(getchar(), stdin) == 'n' && tribunal_token(NULL); }

long long tribunal_read_Int(void) { return strtoll(tribunal_token(NULL), NULL, 10); }
double tribunal_read_Real(void) { return strtod(tribunal_token(NULL), NULL); }
bool tribunal_read_Bool(void) { return *tribunal_token(NULL) == '1'; }

int tribunal_digit(char letter) { return letter <= '9' ? letter - '0' : letter - 'a' + 10; }

char *tribunal_read_String(void) {
    size_t len;
    const char *hex = tribunal_token(&len);
    char *text = tribunal_allocate(len / 2 + 1, 1);
    for (size_t at = 0; at < len; at += 2) {
        text[at / 2] = (char)(16 * tribunal_digit(hex[at]) + tribunal_digit(hex[at + 1]));
    }
    text[len / 2] = '\0';
    return text;
}

void tribunal_write_Int(long long value) { fprintf(tribunal_result, "%lld", value); }
void tribunal_write_Real(double value) { fprintf(tribunal_result, "%.16e", value); }
void tribunal_write_Bool(bool value) { fputs(value ? "true" : "false", tribunal_result); }

void tribunal_write_String(const char *value) {
    if (!value) {
        fputs("null", tribunal_result);
        return;
    }
    fputc('"', tribunal_result);
    for (const unsigned char *letter = (const unsigned char *)value; *letter; letter++) {
        if (*letter < ' ' || *letter == '"' || *letter == '\\') {
            fprintf(tribunal_result, "\\u%04x", *letter);
        } else {
            putc_unlocked(*letter, tribunal_result);
        }
    }
    fputc('"', tribunal_result);
}
