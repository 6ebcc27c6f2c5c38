/* What `weft render` adds of its own. */
#pragma once

#include "scene/scene.h"

/* The built-in scene and its camera. Returns the radius of the lens. */
float showcase_create(struct scene *scene);
/* A wide plain floor under whatever the scene holds. */
void showcase_add_floor(struct scene *scene);
