/* Turns each line of forms.txt into the forms that it stands for. */
#include "forms.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_SETS = 64,
    MAX_CHOICES = 16
};

typedef struct {
    const char *start;
    size_t length;
} span;

typedef struct {
    const char *sets[MAX_SETS]; /* each is a whole line, "NAME = a/b" */
    size_t set_count;
    form *forms;
    size_t count, capacity;
    const char *line;
    char text[MAX_TEXT];
    span chosen[MAX_CHOICES];
} expansion;

static bool is_in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || letter == '%';
}

bool uses_register(const form *subject, char name)
{
    const char *code = subject->name;
    for (int i = 1; i < subject->code_length; i++)
        if (code[i] == name && !is_in_word(code[i - 1]) && code[i - 1] != '.' && !is_in_word(code[i + 1]))
            return true;
    return false;
}

static void read_types(form *made, const char *words)
{
    const operand_type *type = NULL;
    for (const char *name = "dabce"; *name; name++) {
        size_t length = strcspn(words, " ");
        if (length || !type)
            type = find_type(words, length);
        if (!type)
            give_up("unknown type", made->name);
        words += length + (words[length] == ' ');
        if (*name != 'd') {
            if (uses_register(made, *name))
                made->inputs[made->input_count++] = (operand){*name, type};
            continue;
        }
        for (const char *output = "dxyzp"; *output; output++)
            if (uses_register(made, *output))
                made->outputs[made->output_count++] = (operand){*output, *output == 'p' ? find_type("pred", 4) : type};
    }
    if (*words || !made->output_count)
        give_up("too many types, or no output", made->name);
}

static void add_form(expansion *state, size_t length)
{
    if (state->count == state->capacity) {
        state->capacity = state->capacity * 2 + 256;
        state->forms = resize(state->forms, state->capacity * sizeof *state->forms);
    }
    form *made = &state->forms[state->count++];
    *made = (form){.name = memcpy(resize(NULL, length + 1), state->text, length)};
    made->name[length] = '\0';
    const char *colon = strstr(made->name, " : ");
    if (!colon)
        give_up("no types", state->line);
    made->code_length = (int)(colon - made->name);
    read_types(made, colon + 3);
}

static size_t append(expansion *state, size_t length, span piece)
{
    if (length + piece.length > sizeof state->text)
        give_up("too long", state->line);
    memcpy(state->text + length, piece.start, piece.length);
    return length + piece.length;
}

static span choices_of(const expansion *state, span group)
{
    for (size_t i = 0; i < state->set_count; i++) {
        const char *set = state->sets[i];
        if (strncmp(set, group.start, group.length) == 0 && strncmp(set + group.length, " = ", 3) == 0)
            return (span){set + group.length + 3, strlen(set + group.length + 3)};
    }
    return group;
}

static void expand(expansion *state, const char *rest, size_t length, size_t groups)
{
    size_t plain = strcspn(rest, "<$");
    length = append(state, length, (span){rest, plain});
    rest += plain;
    if (!*rest) {
        add_form(state, length);
        return;
    }
    if (*rest == '$') {
        size_t group = (size_t)(rest[1] - '1');
        if (group >= groups || !state->chosen[group].start)
            give_up("a $ names no earlier group", state->line);
        expand(state, rest + 2, append(state, length, state->chosen[group]), groups);
        return;
    }
    const char *close = strchr(rest, '>');
    if (!close || groups == MAX_CHOICES)
        give_up("an unclosed group, or too many", state->line);
    span choices = choices_of(state, (span){rest + 1, (size_t)(close - rest - 1)});
    for (const char *next = choices.start; next <= choices.start + choices.length;) {
        span choice = state->chosen[groups] = (span){next, strcspn(next, "/>")};
        expand(state, close + 1, append(state, length, choice), groups + 1);
        next += choice.length + 1;
    }
}

form *read_forms(const char *path, size_t *count)
{
    size_t size;
    char *text = read_file(path, &size);
    expansion state = {0};
    for (char *rest, *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        state.line = line;
        if (isupper((unsigned char)*line)) {
            if (state.set_count == MAX_SETS)
                give_up("too many sets", line);
            state.sets[state.set_count++] = line;
        } else if (*line != '#') {
            expand(&state, line, 0, 0);
        }
    }
    free(text);
    *count = state.count;
    return state.forms;
}
