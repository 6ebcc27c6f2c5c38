/* What is in a cache's folder. */
#pragma once

#include "harness/test.h"

#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>

struct files {
    size_t count;
    uint64_t bytes;
    const char *last;
    struct stat last_status;
};

static inline struct files list_files(struct client *t, const char *folder)
{
    glob_t found = { 0 };
    glob(client_format(t, "%s/*/*", folder), 0, NULL, &found);
    struct files files = { found.gl_pathc };
    for (size_t i = 0; i < found.gl_pathc; i++) {
        files.last = client_format(t, "%s", found.gl_pathv[i]);
        assert_int_equal(stat(files.last, &files.last_status), 0);
        files.bytes += files.last_status.st_size;
    }
    globfree(&found);
    return files;
}

static inline void write_file(const char *path, const void *data, size_t size)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(data, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}
