/* The part of assimp that load.c and load_materials.c use. */
#pragma once

#include "scene/scene.h"

#include <assimp/cimport.h>
#include <assimp/material.h>
#include <assimp/scene.h>

// clang-format off
#define ASSIMP_FUNCTIONS(X) \
    X(aiImportFile) X(aiReleaseImport) X(aiGetErrorString) X(aiMultiplyMatrix4) \
    X(aiGetMaterialColor) X(aiGetMaterialFloatArray) X(aiGetMaterialString)
// clang-format on
#define ASSIMP_POINTER(name) __typeof__(name) *name;
extern struct assimp {
    ASSIMP_FUNCTIONS(ASSIMP_POINTER)
} assimp;

void load_materials(struct scene *scene, const struct aiScene *file, const char *path);
