/* Shared by the files that read scenes through assimp. */
#pragma once

#include "scene/scene.h"

#include <assimp/cfileio.h>
#include <assimp/cimport.h>
#include <assimp/material.h>
#include <assimp/scene.h>

// clang-format off
#define ASSIMP_FUNCTIONS(X) \
    X(aiImportFileEx) X(aiReleaseImport) X(aiGetErrorString) X(aiIsExtensionSupported) X(aiMultiplyMatrix4) \
    X(aiGetMaterialColor) X(aiGetMaterialFloatArray) X(aiGetMaterialString)
// clang-format on
#define ASSIMP_POINTER(name) __typeof__(name) *name;
extern struct assimp {
    ASSIMP_FUNCTIONS(ASSIMP_POINTER)
} assimp;

struct loaded_file {
    const struct loaded_file *older;
    const char *path;
    char *bytes; /* Null if it cannot be read. */
    size_t size;
};
struct scene_files {
    struct aiFileIO base;
    struct client *owner;
    const struct loaded_file *loaded;
};
struct scene_files scene_files(struct client *owner);

void load_materials(struct scene *scene, const struct aiScene *file, const char *path);
