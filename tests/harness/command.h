/* Running other programs from a test, and looking at the pictures that they write. */
#pragma once

#include "harness/test.h"

struct outcome {
    int status;
    const char *text; /* Standard output and standard error. */
    size_t size;
};
/* Runs in temporary_folder(). The words end with a null. */
struct outcome run_command(struct client *t, const char *const *words);
#define RUN(t, ...) run_command(t, CLIENT_ARRAY(char *, __VA_ARGS__, NULL))
#define RUN_WEFT(t, ...) RUN(t, client_program_path(t, "weft"), __VA_ARGS__)
/* Checks the status, and that the text holds each of the strings. */
#define EXPECT_OUTCOME(outcome, status, ...) \
    EXPECT_TEXT(expect_status(outcome, status, __FILE__, __LINE__), __VA_ARGS__)
const char *expect_status(struct outcome outcome, int status, const char *file, int line);

/* These take names relative to temporary_folder(). */
char *temporary_path(struct client *t, const char *name);
void write_temporary(struct client *t, const char *name, const void *bytes, size_t size);

struct picture {
    int width, height;
    const uint8_t *rgb;
};
struct picture read_picture(struct client *t, const char *name);
/* The pixel at those fractions of the width and the height. */
const uint8_t *pixel_at(struct picture picture, float x, float y);
