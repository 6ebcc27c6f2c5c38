/* Builds are held back while they are independent, so that the back end can run many small ones at once. What
 * decides is their addresses; barriers do not, since programs put one after every build. */
#pragma once

#include "core/structures/info.h"
#include "core/structures/stored.h"

enum memory_use { USE_INPUT, USE_RESULT, USE_SCRATCH, USE_COUNT };

struct memory_access {
    struct extent extent;
    enum memory_use use;
};

/* Runs what is held if it writes to the extent. */
HRESULT batch_settle(struct replay *replay, struct extent extent);
/* Holds a copy of a build and its geometries, after running whatever is held that it must follow. */
HRESULT batch_add_build(struct replay *replay, const struct build *build, const struct memory_access *accesses,
                        uint32_t access_count);
/* The info is written once the builds that are held have run. */
HRESULT batch_add_info(struct replay *replay, const struct info_request *request);
