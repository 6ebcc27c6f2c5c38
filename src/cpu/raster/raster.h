/* The CPU's tile rasteriser, as the back end sees it. */
#pragma once

/* What a device keeps between passes: working memory, and the resolve kernels. */
struct raster_store;

/* NULL when out of memory. */
struct raster_store *raster_store_create(void);
/* NULL is fine. */
void raster_store_destroy(struct raster_store *store);

extern const struct raster_ops cpu_raster;
