/* The pipeline of paint.hlsl, with a 4 x 4 target and the texture that it reads. */
#pragma once

#include "client/graphics.h"
#include "common.h"

#define STATE(name) D3D12_RESOURCE_STATE_##name

ID3D12Resource *named(ID3D12Resource *resource, const WCHAR *name);
/* 4 x 4, with two levels. */
ID3D12Resource *new_texture(struct client *t, const WCHAR *name, D3D12_RESOURCE_STATES state);

struct painter {
    struct client_target target;
    ID3D12Resource *texture;
    struct client_descriptors table;
    ID3D12RootSignature *root;
    ID3D12PipelineState *pipeline;
};

struct painter painter_create(struct client *t, D3D12_RESOURCE_STATES texture_state);
/* Sets all that a draw needs but the descriptor heaps. */
void painter_bind(struct client *t, const struct painter *painter);
void paint(struct client *t, const struct painter *painter, bool bind_heaps);
