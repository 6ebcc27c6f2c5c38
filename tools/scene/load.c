/* Reading scene files through assimp. It is opened on first use: it takes longer to load than all of weft. */
#include "scene/assimp.h"

#include <assimp/postprocess.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

struct assimp assimp;

static void open_assimp(struct client *owner, const char *path)
{
    void *library = dlopen(ASSIMP_LIBRARY, RTLD_NOW);
    if (!library)
        client_fail(owner, "reading %s needs assimp: %s", path, dlerror());
#define LOAD(name) assimp.name = dlsym(library, #name);
    ASSIMP_FUNCTIONS(LOAD)
}

static void add_mesh(struct scene *scene, const struct aiMesh *from)
{
    uint32_t index = scene_add_mesh(scene, from->mNumVertices, from->mNumFaces);
    struct mesh *mesh = &scene->meshes[index];
    for (uint32_t i = 0; i < from->mNumVertices; i++) {
        struct vertex *vertex = &mesh->vertices[i];
        memcpy(vertex->position, &from->mVertices[i], sizeof vertex->position);
        if (from->mNormals)
            memcpy(vertex->normal, &from->mNormals[i], sizeof vertex->normal);
        if (from->mTextureCoords[0])
            memcpy(vertex->uv, &from->mTextureCoords[0][i], sizeof vertex->uv);
        for (int channel = 0; from->mColors[0] && channel < 3; channel++)
            vertex->dimming[channel] = 255.5f - 255 * fminf(fmaxf((&from->mColors[0][i].r)[channel], 0), 1);
    }
    mesh->triangle_count = 0;
    for (uint32_t i = 0; i < from->mNumFaces; i++)
        if (from->mFaces[i].mNumIndices == 3)
            memcpy(mesh->indices + 3 * mesh->triangle_count++, from->mFaces[i].mIndices, sizeof(uint32_t[3]));
}

static void add_node(struct scene *scene, const struct aiScene *file, const struct aiNode *node,
                     struct aiMatrix4x4 transform)
{
    assimp.aiMultiplyMatrix4(&transform, &node->mTransformation);
    for (uint32_t i = 0; i < node->mNumMeshes; i++) {
        struct instance instance = { .mesh = node->mMeshes[i] };
        instance.material = file->mMeshes[instance.mesh]->mMaterialIndex;
        memcpy(instance.transform, &transform, sizeof instance.transform);
        if (scene->meshes[instance.mesh].triangle_count)
            scene_add_instance(scene, instance);
    }
    for (uint32_t i = 0; i < node->mNumChildren; i++)
        add_node(scene, file, node->mChildren[i], transform);
}

/* assimp says that it has no reader when a file's header does not parse, even if it knows the format. */
static const char *import_problem(struct client *owner, const char *path)
{
    const char *problem = assimp.aiGetErrorString(), *extension = strrchr(path, '.');
    if (!strstr(problem, "No suitable reader"))
        return problem;
    if (extension && assimp.aiIsExtensionSupported(extension))
        return client_format(owner, "it is cut short, damaged, or not a %s file", extension);
    return "it is not glTF, OBJ, PLY, FBX or another format that assimp knows";
}

static const struct aiScene *import(struct client *owner, const char *path)
{
    struct stat status;
    FILE *probe = fopen(path, "rbe");
    if (!probe || fstat(fileno(probe), &status) != 0)
        client_fail(owner, "cannot read %s: %s", path, strerror(errno));
    fclose(probe);
    if (S_ISDIR(status.st_mode) || status.st_size == 0)
        client_fail(owner, "cannot read %s: it is %s", path, S_ISDIR(status.st_mode) ? "a folder" : "empty");
    open_assimp(owner, path);
    void *mark = client_mark(owner);
    struct scene_files files = scene_files(owner);
    unsigned steps = aiProcess_ValidateDataStructure | aiProcess_Triangulate | aiProcess_FlipUVs |
                     aiProcess_JoinIdenticalVertices | aiProcess_TransformUVCoords;
    const struct aiScene *file = assimp.aiImportFileEx(path, steps, &files.base);
    client_drop_since(owner, mark);
    if (!file)
        client_fail(owner, "cannot read %s: %s", path, import_problem(owner, path));
    return file;
}

void scene_load(struct scene *scene, const char *path)
{
    const struct aiScene *file = import(scene->owner, path);
    load_materials(scene, file, path);
    for (uint32_t i = 0; i < file->mNumMeshes; i++)
        add_mesh(scene, file->mMeshes[i]);
    if (file->mRootNode)
        add_node(scene, file, file->mRootNode, (struct aiMatrix4x4){ .a1 = 1, .b2 = 1, .c3 = 1, .d4 = 1 });
    assimp.aiReleaseImport(file);
    struct bounds bounds = scene_bounds(scene);
    float size = length(bounds.high - bounds.low);
    if (!isfinite(size) || size == 0)
        client_fail(scene->owner, "%s has no triangles to show", path);
}
