/* The materials and textures of a scene file. */
#include "scene/assimp.h"

#include <assimp/GltfMaterial.h>
#include <errno.h>
#include <stb_image.h>
#include <stdio.h>
#include <unistd.h>

struct loader {
    struct scene *scene;
    const struct aiScene *file;
    const char *path;
    /* Each texture is decoded once. */
    struct named_texture {
        const char *name;
        int32_t index;
    } *seen;
    uint32_t seen_count;
};

static const char *base_name(const char *path) { return strrchr(path, '/') ? strrchr(path, '/') + 1 : path; }

static char *with_forward_slashes(struct loader *loader, const char *name)
{
    char *copy = client_format(loader->scene->owner, "%s", name);
    for (char *slash = copy; (slash = strchr(slash, '\\'));)
        *slash = '/';
    return copy;
}

static char *without_percent_escapes(struct loader *loader, const char *name)
{
    char *copy = client_alloc(loader->scene->owner, strlen(name) + 1);
    for (char *to = copy; *name; to++) {
        bool escape = name[0] == '%' && strspn(name + 1, "0123456789abcdefABCDEF") >= 2;
        *to = escape ? strtol((char[]){ name[1], name[2], 0 }, NULL, 16) : *name;
        name += escape ? 3 : 1;
    }
    return copy;
}

static const struct aiTexture *find_embedded(struct loader *loader, const char *name)
{
    const struct aiScene *file = loader->file;
    if (name[0] == '*') {
        unsigned long index = strtoul(name + 1, NULL, 10);
        return index < file->mNumTextures ? file->mTextures[index] : NULL;
    }
    for (uint32_t i = 0; i < file->mNumTextures; i++)
        if (strcmp(base_name(with_forward_slashes(loader, file->mTextures[i]->mFilename.data)), base_name(name)) == 0)
            return file->mTextures[i];
    return NULL;
}

/* Exporters write paths relative to the scene, as URIs, or as they were on the artist's machine. */
static const char *find_file(struct loader *loader, const char *name)
{
    const char *spellings[] = { name, without_percent_escapes(loader, name), base_name(name) };
    int folder_length = base_name(loader->path) - loader->path;
    for (size_t i = 0; i < COUNT(spellings); i++) {
        const char *path = client_format(loader->scene->owner, "%.*s%s", spellings[i][0] == '/' ? 0 : folder_length,
                                         loader->path, spellings[i]);
        if (access(path, F_OK) == 0)
            return path;
    }
    return NULL;
}

static int32_t add_raw_texture(struct scene *scene, const struct aiTexture *raw)
{
    uint32_t index = scene_add_texture(scene, raw->mWidth, raw->mHeight);
    for (size_t i = 0; i < (size_t)raw->mWidth * raw->mHeight; i++) {
        struct aiTexel texel = raw->pcData[i];
        memcpy(scene->textures[index].rgba + 4 * i, (uint8_t[]){ texel.r, texel.g, texel.b, texel.a }, 4);
    }
    return index;
}

static int32_t decode_texture(struct loader *loader, const char *name)
{
    const struct aiTexture *embedded = find_embedded(loader, name);
    if (embedded && embedded->mHeight)
        return add_raw_texture(loader->scene, embedded);
    const char *path = embedded ? NULL : find_file(loader, name);
    int width = 0, height = 0, channels;
    uint8_t *rgba =
        embedded ? stbi_load_from_memory((void *)embedded->pcData, embedded->mWidth, &width, &height, &channels, 4)
        : path   ? stbi_load(path, &width, &height, &channels, 4)
                 : NULL;
    const char *problem = !embedded && !path ? strerror(ENOENT) : !rgba ? stbi_failure_reason() : NULL;
    if (width > D3D12_REQ_TEXTURE2D_U_OR_V_DIMENSION || height > D3D12_REQ_TEXTURE2D_U_OR_V_DIMENSION)
        problem = "it is more than 16384 texels across";
    int32_t index = NO_TEXTURE;
    if (rgba && !problem) {
        index = scene_add_texture(loader->scene, width, height);
        memcpy(loader->scene->textures[index].rgba, rgba, (size_t)width * height * 4);
    } else {
        fprintf(stderr, "%s: warning: %s: going on without the texture %s: %s\n", program_invocation_short_name,
                loader->path, name, problem);
    }
    stbi_image_free(rgba);
    return index;
}

static int32_t load_texture(struct loader *loader, const struct aiMaterial *material, enum aiTextureType type)
{
    struct aiString written;
    if (assimp.aiGetMaterialString(material, AI_MATKEY_TEXTURE(type, 0), &written) != aiReturn_SUCCESS)
        return NO_TEXTURE;
    const char *name = with_forward_slashes(loader, written.data);
    for (uint32_t i = 0; i < loader->seen_count; i++)
        if (strcmp(loader->seen[i].name, name) == 0)
            return loader->seen[i].index;
    int32_t index = decode_texture(loader, name);
    loader->seen[loader->seen_count++] = (struct named_texture){ name, index };
    return index;
}

static float number(const struct aiMaterial *material, const char *key, unsigned type, unsigned index, float otherwise)
{
    float value;
    aiReturn result = assimp.aiGetMaterialFloatArray(material, key, type, index, &value, &(unsigned){ 1 });
    return result == aiReturn_SUCCESS && isfinite(value) ? value : otherwise;
}

static bool has_holes(const struct scene *scene, int32_t index)
{
    if (index == NO_TEXTURE)
        return false;
    const struct texture *texture = &scene->textures[index];
    for (size_t i = 0; i < (size_t)texture->width * texture->height; i++)
        if (texture->rgba[4 * i + 3] < 128)
            return true;
    return false;
}

static float cutoff(const struct scene *scene, const struct aiMaterial *from, const struct material *material)
{
    struct aiString mode;
    if (assimp.aiGetMaterialString(from, AI_MATKEY_GLTF_ALPHAMODE, &mode) != aiReturn_SUCCESS)
        return material->alpha < 1 ? -1 : has_holes(scene, material->color_texture) ? 0.5f : 0;
    if (strcmp(mode.data, "MASK") == 0)
        return number(from, AI_MATKEY_GLTF_ALPHACUTOFF, 0.5f);
    return strcmp(mode.data, "BLEND") == 0 ? -1 : 0;
}

static struct material load_material(struct loader *loader, const struct aiMaterial *from)
{
    struct aiColor4D color = { 0.7f, 0.7f, 0.7f, 1 }, emission = { 0 };
    bool physical = assimp.aiGetMaterialColor(from, AI_MATKEY_BASE_COLOR, &color) == aiReturn_SUCCESS;
    if (!physical)
        assimp.aiGetMaterialColor(from, AI_MATKEY_COLOR_DIFFUSE, &color);
    assimp.aiGetMaterialColor(from, AI_MATKEY_COLOR_EMISSIVE, &emission);
    struct material material = {
        .color = { color.r, color.g, color.b },
        .alpha = number(from, AI_MATKEY_OPACITY, color.a),
        .emission = { emission.r, emission.g, emission.b },
        .roughness = 0.8f,
        .color_texture = load_texture(loader, from, aiTextureType_DIFFUSE),
        .emission_texture = load_texture(loader, from, aiTextureType_EMISSIVE),
    };
    /* With a map, which is not read, the two factors are only upper bounds. */
    struct aiString map;
    if (physical && assimp.aiGetMaterialString(from, AI_MATKEY_TEXTURE(aiTextureType_UNKNOWN, 0), &map)) {
        material.metallic = number(from, AI_MATKEY_METALLIC_FACTOR, 0);
        material.roughness = number(from, AI_MATKEY_ROUGHNESS_FACTOR, material.roughness);
    }
    /* In the older formats a texture replaces the colour. */
    if (!physical && material.color_texture != NO_TEXTURE)
        store3(material.color, 1);
    material.cutoff = cutoff(loader->scene, from, &material);
    /* Glass in a file is mostly a thin pane, which rays pass straight through. */
    float transmission = number(from, AI_MATKEY_TRANSMISSION_FACTOR, 0);
    if (transmission > 0) {
        material.alpha *= 1 - 0.8f * transmission;
        material.cutoff = -1;
    }
    return material;
}

void load_materials(struct scene *scene, const struct aiScene *file, const char *path)
{
    struct loader loader = { scene, file, path };
    loader.seen = client_alloc(scene->owner, 2 * sizeof *loader.seen * file->mNumMaterials);
    for (uint32_t i = 0; i < file->mNumMaterials; i++)
        scene_add_material(scene, load_material(&loader, file->mMaterials[i]));
}
