/* See options.h. */
#include "client/options.h"

#include <math.h>
#include <stdio.h>

int option_next(struct client *client, int argc, char **argv, const char *letters, const struct option *options)
{
    int option = getopt_long(argc, argv, letters, options, NULL);
    if (option == ':')
        client_fail(client, "%s needs a value", argv[optind - 1]);
    if (option == '?' && optopt && strncmp(argv[optind - 1], "--", 2) != 0)
        client_fail(client, "-%c is not an option; --help lists them", optopt);
    if (option == '?')
        client_fail(client, "%s is not an option; --help lists them", argv[optind - 1]);
    return option;
}

/* Reads exactly `count` finite numbers, with one of `separators` between each two. */
static bool read_numbers(const char *text, const char *separators, double *numbers, int count)
{
    for (int i = 0; i < count; i++) {
        char *end;
        numbers[i] = strtod(text, &end);
        if (end == text || !isfinite((float)numbers[i]))
            return false;
        text = end + strspn(end, " ");
        if (i + 1 == count)
            break;
        if (!*text || !strchr(separators, *text))
            return false;
        text++;
    }
    return !*text;
}

static bool is_whole(double number, uint32_t low, uint32_t high)
{
    return number >= low && number <= high && number == floor(number);
}

uint32_t option_count(struct client *client, const char *option, const char *text, uint32_t low, uint32_t high)
{
    double number;
    if (!read_numbers(text, "", &number, 1) || !is_whole(number, low, high))
        client_fail(client, "%s takes a whole number from %u to %u, not '%s'", option, low, high, text);
    return number;
}

float option_number(struct client *client, const char *option, const char *text, float low, float high)
{
    double number;
    if (!read_numbers(text, "", &number, 1) || (float)number < low || (float)number > high)
        client_fail(client, "%s takes a number from %g to %g, not '%s'", option, low, high, text);
    return number;
}

void option_size(struct client *client, const char *option, const char *text, uint32_t *width, uint32_t *height)
{
    const uint32_t limit = D3D12_REQ_TEXTURE2D_U_OR_V_DIMENSION;
    double size[2];
    if (!read_numbers(text, "xX,", size, 2) || !is_whole(size[0], 1, limit) || !is_whole(size[1], 1, limit))
        client_fail(client, "%s takes WIDTHxHEIGHT, each from 1 to %u, not '%s'", option, limit, text);
    *width = size[0];
    *height = size[1];
}

void option_point(struct client *client, const char *option, const char *text, float point[3])
{
    double numbers[3];
    if (!read_numbers(text, ",", numbers, 3))
        client_fail(client, "%s takes X,Y,Z, not '%s'", option, text);
    for (int i = 0; i < 3; i++)
        point[i] = numbers[i];
}
