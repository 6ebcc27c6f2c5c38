/* Which samples a primitive covers. */
#include "canvas.h"

#define R32 DXGI_FORMAT_R32_FLOAT

/* A grid of jittered points that reaches `margin` pixels past the canvas, with diagonals either way. */
static void draw_mesh(const struct canvas *canvas, ID3D12PipelineState *pipeline, uint32_t cells, double margin)
{
    struct client *t = canvas->t;
    uint32_t side = cells + 1, *indices = client_alloc(t, sizeof *indices * 6 * cells * cells), count = 0;
    struct point *points = client_alloc(t, sizeof *points * side * side);
    for (uint32_t i = 0; i < side * side; i++) {
        uint32_t column = i % side, row = i / side;
        double x = (column + (column % cells ? random_float(-0.2f, 0.2f) : 0)) / (double)cells;
        double y = (row + (row % cells ? random_float(-0.2f, 0.2f) : 0)) / (double)cells;
        x = x * (canvas->width + 2 * margin) - margin;
        y = y * (canvas->height + 2 * margin) - margin;
        /* Vertices and edges that pass right through samples are the hard case. */
        double grid = random_below(2) ? 2 : 16;
        points[i] = with_w(at(canvas, round(x * grid) / grid, round(y * grid) / grid, 0.5f, 1), random_float(0.5f, 4));
        if (column == cells || row == cells)
            continue;
        const uint32_t ways[2][6] = { { 0, 1, side, 1, side, side + 1 }, { 0, 1, side + 1, 0, side + 1, side } };
        for (uint32_t k = 0, way = random_below(2); k < 6; k++)
            indices[count++] = i + ways[way][k];
    }
    D3D12_INDEX_BUFFER_VIEW view = client_indices(t, indices, count);
    canvas_prepare(canvas, pipeline, TOPOLOGY(TRIANGLELIST), points, side * side);
    RECORD(IASetIndexBuffer, &view);
    RECORD(DrawIndexedInstanced, count, 1, 0, 0, 0);
}

TEST(a_random_mesh_covers_each_sample_exactly_once)
{
    for (uint32_t samples = 1; samples <= 8; samples *= 2) {
        struct canvas canvas = make_canvas(t, 203, 150, samples, R32, 0);
        ID3D12PipelineState *pipeline = canvas_adding_pipeline(&canvas, canvas_desc(&canvas, "vertex", "pixel.flat"));
        draw_mesh(&canvas, pipeline, 30, 0);
        draw_mesh(&canvas, pipeline, 7, 40);
        draw_mesh(&canvas, pipeline, 2, 60000); /* Far past the guard band. */
        EXPECT_RED(&canvas, 1, 3, 0);
    }
}

static double edge_function(const double *from, const double *to, double x, double y)
{
    return (to[0] - from[0]) * (y - from[1]) - (to[1] - from[1]) * (x - from[0]);
}

/* Doubles hold these products exactly. */
static bool covers(const double corners[3][2], double x, double y)
{
    double area = edge_function(corners[0], corners[1], corners[2][0], corners[2][1]);
    for (uint32_t i = 0; i < 3; i++) {
        const double *from = corners[area > 0 ? i : (i + 1) % 3], *to = corners[area > 0 ? (i + 1) % 3 : i];
        bool is_top = from[1] == to[1] && to[0] > from[0], is_left = to[1] < from[1];
        double side = edge_function(from, to, x, y);
        if (side < 0 || (side == 0 && !is_top && !is_left))
            return false;
    }
    return area != 0;
}

enum { TRIANGLES = 60 };

static void draw_random_triangles(const struct canvas *canvas, ID3D12PipelineState *pipeline, double (*corners)[3][2])
{
    struct point points[3 * TRIANGLES];
    for (uint32_t i = 0; i < 3 * TRIANGLES; i++) {
        double *corner = corners[i / 3][i % 3];
        for (uint32_t axis = 0; axis < 2; axis++) {
            corner[axis] = i % 3 && i % 4 ? corners[i / 3][0][axis] + random_snapped(-6, 6) : random_snapped(-20, 148);
            corner[axis] = i / 3 % 2 ? round(2 * corner[axis]) / 2 : corner[axis];
        }
        points[i] = at(canvas, corner[0], corner[1], 0, 1);
    }
    canvas_draw(canvas, pipeline, TOPOLOGY(TRIANGLELIST), points, COUNT(points));
}

static double mean_count(const double (*corners)[3][2], const D3D12_SAMPLE_POSITION *samples, uint32_t count, int x,
                         int y)
{
    double sum = 0;
    for (uint32_t i = 0; i < TRIANGLES * count; i++)
        sum += covers(corners[i / count], x + 0.5 + samples[i % count].X / 16.0, y + 0.5 + samples[i % count].Y / 16.0);
    return sum / count;
}

TEST(triangles_follow_the_top_left_rule_at_standard_and_chosen_sample_positions)
{
    static struct {
        uint32_t count;
        bool chosen;
        D3D12_SAMPLE_POSITION samples[8];
    } patterns[] = {
        { 1 },
        { 4, false, { { -2, -6 }, { 6, -2 }, { -6, 2 }, { 2, 6 } } },
        { 8, false, { { 1, -3 }, { -1, 3 }, { 5, 1 }, { -3, -5 }, { -5, 5 }, { -7, -1 }, { 3, 7 }, { 7, -7 } } },
        { 4, true, { { -8, -8 }, { 7, 7 }, { 0, 0 }, { -8, 3 } } },
    };
    for (uint32_t i = 0; i < COUNT(patterns); i++) {
        struct canvas canvas = make_canvas(t, 128, 64, patterns[i].count, R32, 0);
        double corners[TRIANGLES][3][2];
        if (patterns[i].chosen)
            RECORD(SetSamplePositions, patterns[i].count, 1, patterns[i].samples);
        draw_random_triangles(&canvas, canvas_adding_pipeline(&canvas, canvas_desc(&canvas, "vertex", "pixel.flat")),
                              corners);
        EXPECT_RED(&canvas, 1, mean_count(corners, patterns[i].samples, patterns[i].count, x, y), 0);
    }
}

/* By separating axes: 2 when a square about the point is inside the triangle, 1 when they touch, else 0. */
static int square_overlap(const double corners[3][2], double x, double y, double half)
{
    double sign = edge_function(corners[0], corners[1], corners[2][0], corners[2][1]) < 0 ? -1 : 1;
    int result = 2;
    for (uint32_t i = 0; i < 3; i++) {
        const double *from = corners[i], *to = corners[(i + 1) % 3];
        double side = sign * edge_function(from, to, x, y),
               reach = half * (fabs(to[0] - from[0]) + fabs(to[1] - from[1]));
        result = side < -reach ? 0 : side <= reach && result ? 1 : result;
    }
    for (uint32_t axis = 0; axis < 2; axis++) {
        double centre = axis ? y : x, a = corners[0][axis], b = corners[1][axis], c = corners[2][axis];
        result = centre + half < fmin(fmin(a, b), c) || centre - half > fmax(fmax(a, b), c) ? 0 : result;
    }
    return result;
}

TEST(conservative_triangles_cover_what_they_touch_and_know_what_they_fill)
{
    struct canvas canvas = make_canvas(t, 128, 128, 1, R32, 0);
    D3D12_GRAPHICS_PIPELINE_STATE_DESC desc = canvas_desc(&canvas, "vertex", "pixel.inner");
    desc.RasterizerState.ConservativeRaster = D3D12_CONSERVATIVE_RASTERIZATION_MODE_ON;
    double corners[TRIANGLES][3][2], slack = 1 / 256.0;
    draw_random_triangles(&canvas, canvas_adding_pipeline(&canvas, desc), corners);
    const float *got = canvas_read(&canvas);
    for (int y = 0; y < 128; y++) {
        for (int x = 0; x < 128; x++) {
            int least = 0, most = 0;
            for (uint32_t i = 0; i < TRIANGLES; i++) {
                int exact = square_overlap(corners[i], x + 0.5, y + 0.5, 0.5);
                int wide = square_overlap(corners[i], x + 0.5, y + 0.5, 0.5 + slack);
                least += (exact > 0) + (wide == 2);
                most += (wide > 0) + (exact == 2);
            }
            assert_in_range((int)got[128 * y + x], least, most);
        }
    }
}

/* Whether a line leaves the diamond about a point. No end, and no corner of a diamond, is on a border here. */
static bool leaves_diamond(const double ends[2][2], double x, double y)
{
    double enter = 0, leave = INFINITY;
    for (uint32_t side = 0; side < 4; side++) {
        double across = side & 1 ? 1 : -1, down = side & 2 ? 1 : -1;
        double start = across * (ends[0][0] - x) + down * (ends[0][1] - y) - 0.5;
        double speed = across * (ends[1][0] - ends[0][0]) + down * (ends[1][1] - ends[0][1]);
        if (speed > 0)
            leave = fmin(leave, -start / speed);
        else if (start > 0)
            enter = fmax(enter, speed < 0 ? -start / speed : INFINITY);
    }
    return enter < leave && leave <= 1;
}

static int count_lines(const double (*ends)[2][2], uint32_t count, int x, int y)
{
    int sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += leaves_diamond(ends[i], x + 0.5, y + 0.5);
    return sum;
}

static bool meets_a_corner(const double ends[2][2])
{
    for (int y = 0; y < 2 * 128; y++)
        for (int x = 1 - y % 2; x < 2 * 128; x += 2)
            if (edge_function(ends[0], ends[1], x / 2.0, y / 2.0) == 0)
                return true;
    return false;
}

TEST(lines_draw_the_pixels_whose_diamonds_they_leave)
{
    enum { LINES = 80 };
    struct canvas canvas = make_canvas(t, 128, 128, 1, R32, 0);
    D3D12_GRAPHICS_PIPELINE_STATE_DESC desc = canvas_desc(&canvas, "vertex", "pixel.flat");
    desc.PrimitiveTopologyType = D3D12_PRIMITIVE_TOPOLOGY_TYPE_LINE;
    double ends[LINES][2][2];
    struct point points[2 * LINES];
    for (uint32_t line = 0; line < LINES; line += !meets_a_corner(ends[line])) {
        for (uint32_t i = 0; i < 2; i++) {
            double *end = ends[line][i];
            for (uint32_t axis = 0; axis < 2; axis++) {
                double place = i && line % 2 ? ends[line][0][axis] + random_snapped(-3, 3) : random_snapped(4, 124);
                end[axis] = floor(place * 128) / 128 + axis / 256.0;
            }
            points[2 * line + i] = at(&canvas, end[0], end[1], 0, 1);
        }
    }
    canvas_draw(&canvas, canvas_adding_pipeline(&canvas, desc), TOPOLOGY(LINELIST), points, COUNT(points));
    EXPECT_RED(&canvas, 1, count_lines(ends, LINES, x, y), 0);
}

TEST(an_antialiased_line_shares_its_alpha_between_the_nearest_pixels)
{
    struct canvas canvas = make_canvas(t, 8, 8, 1, R32, 0);
    D3D12_GRAPHICS_PIPELINE_STATE_DESC desc = canvas_desc(&canvas, "vertex", "pixel.flat");
    desc.RasterizerState.AntialiasedLineEnable = TRUE;
    client_blend(&desc, D3D12_BLEND_SRC_ALPHA, D3D12_BLEND_ONE);
    const struct point ends[] = { at(&canvas, 2.75, 0, 0, 1), at(&canvas, 2.75, 8, 0, 1) };
    canvas_draw(&canvas, client_graphics_pipeline(t, &desc), TOPOLOGY(LINELIST), ends, 2);
    EXPECT_RED(&canvas, 1, x == 2 ? 0.75 : x == 3 ? 0.25 : 0, 1e-6);
}

TEST(wireframe_draws_a_triangles_edges_once_and_not_those_of_clipping)
{
    struct canvas canvas = make_canvas(t, 16, 16, 1, R32, 0);
    D3D12_GRAPHICS_PIPELINE_STATE_DESC desc = canvas_desc(&canvas, "vertex", "pixel.flat");
    desc.RasterizerState.FillMode = D3D12_FILL_MODE_WIREFRAME;
    ID3D12PipelineState *pipeline = canvas_adding_pipeline(&canvas, desc);
    struct point points[] = { at(&canvas, 2.5, 2.5, 0.5f, 1), at(&canvas, 10.5, 2.5, 0.5f, 1),
                              at(&canvas, 2.5, 10.5, 0.5f, 1) };
    canvas_draw(&canvas, pipeline, TOPOLOGY(TRIANGLELIST), points, 3);
    EXPECT_RED(&canvas, 1, x >= 2 && y >= 2 && x + y <= 12 && (x == 2 || y == 2 || x + y == 12), 0);

    canvas_clear(&canvas);
    points[2].position[2] = -0.5f; /* The near plane cuts at y = 6.5. */
    canvas_draw(&canvas, pipeline, TOPOLOGY(TRIANGLELIST), points, 3);
    EXPECT_RED(&canvas, 1, x >= 2 && y >= 2 && x + y <= 12 && (x == 2 ? y <= 6 : y == 2 || (x + y == 12 && y < 6)), 0);
}

TEST(points_are_squares_of_one_pixel_and_multisampled_lines_are_wider)
{
    struct canvas canvas = make_canvas(t, 8, 8, 4, R32, 0);
    D3D12_GRAPHICS_PIPELINE_STATE_DESC desc = canvas_desc(&canvas, "vertex", "pixel.flat");
    desc.RasterizerState.MultisampleEnable = TRUE;
    ID3D12PipelineState *pipeline = canvas_adding_pipeline(&canvas, desc);
    const struct point points[] = { at(&canvas, 1.5, 1.5, 0, 1), at(&canvas, 4, 4, 0, 1) };
    canvas_draw(&canvas, pipeline, TOPOLOGY(POINTLIST), points, 2);
    EXPECT_RED(&canvas, 1, x == 1 && y == 1 ? 1 : (x == 3 || x == 4) && (y == 3 || y == 4) ? 0.25 : 0, 0);

    /* 0.7 to either side reaches one sample of the rows above and below. */
    canvas_clear(&canvas);
    canvas_draw(&canvas, pipeline, TOPOLOGY(LINELIST),
                (struct point[]){ at(&canvas, 0, 3.5, 0, 1), at(&canvas, 8, 3.5, 0, 1) }, 2);
    EXPECT_RED(&canvas, 1, y == 3 ? 1 : y == 2 || y == 4 ? 0.25 : 0, 0);
}

TEST(tens_of_thousands_of_primitives_that_each_become_two_are_all_drawn)
{
    enum { SIDE = 160 };
    struct canvas canvas = make_canvas(t, SIDE, SIDE, 2, R32, 0);
    struct point *points = client_alloc(t, sizeof *points * SIDE * SIDE);
    for (uint32_t y = 0; y < SIDE; y++)
        for (uint32_t x = 0; x < SIDE; x++)
            points[y * SIDE + x] = at(&canvas, x + 0.5, y + 0.5, 0, (float)(x + y));
    canvas_draw(&canvas, canvas_pipeline(&canvas, "pixel.flat"), TOPOLOGY(POINTLIST), points, SIDE * SIDE);
    EXPECT_RED(&canvas, 1, x + y, 0);
}

TEST(depth_clipping_and_the_shaders_distances_cut_where_they_are_zero)
{
    struct canvas canvas = make_canvas(t, 32, 32, 1, R32, 0);
    ID3D12PipelineState *pipeline =
        canvas_adding_pipeline(&canvas, canvas_desc(&canvas, "vertex.clipped", "pixel.flat"));
    struct point points[4];
    for (uint32_t i = 0; i < 4; i++) {
        float x = i % 2 ? 32 : 0, y = i / 2 ? 32 : 0;
        points[i] = at(&canvas, x, y, (x - 4) / 20, 0);
        memcpy(points[i].color, (float[]){ y - 3, 40.25f - x - y, i ? 1 : -1 }, 3 * sizeof(float));
    }
    canvas_draw(&canvas, pipeline, TOPOLOGY(TRIANGLESTRIP), points, 4);
    for (uint32_t i = 0; i < 4; i++)
        points[i].color[2] = -1;
    canvas_draw(&canvas, pipeline, TOPOLOGY(TRIANGLESTRIP), points, 4);
    EXPECT_RED(&canvas, 1, x >= 4 && x < 24 && y >= 3 && x + y < 40, 0);
}

TEST(a_floor_that_reaches_behind_the_eye_is_drawn_below_the_horizon)
{
    struct canvas canvas = make_canvas(t, 64, 64, 1, R32, 0);
    struct point points[4];
    for (uint32_t i = 0; i < 4; i++) {
        float distance = i / 2 ? 1000 : -1000;
        points[i] = (struct point){ { i % 2 ? 1000 : -1000, -1, distance - 0.5f, distance }, { distance } };
    }
    canvas_draw(&canvas, canvas_pipeline(&canvas, "pixel"), TOPOLOGY(TRIANGLESTRIP), points, 4);
    EXPECT_RED(&canvas, 1, y < 32 ? 0 : 32 / (y - 31.5), y < 32 ? 0 : 0.5 / (y - 31.5));
}

TEST(a_primitive_chooses_its_layer_and_its_viewport_with_that_scissor)
{
    struct canvas canvas = make_canvas(t, 80, 8, 1, R32, 0);
    canvas.color = client_target(t, R32, 80, 8, 1, 3);
    canvas_clear(&canvas);
    canvas_bind(&canvas, true);
    const D3D12_VIEWPORT viewports[] = { { 0, 0, 10, 8, 0, 1 }, { 60, 2, 40, 4, 0, 1 } };
    const D3D12_RECT scissors[] = { { 2, -5, 100, 5 }, { 0, 0, 70, 100 } };
    RECORD(RSSetViewports, 2, viewports);
    RECORD(RSSetScissorRects, 2, scissors);
    ID3D12PipelineState *pipeline =
        canvas_adding_pipeline(&canvas, canvas_desc(&canvas, "vertex.routed", "pixel.flat"));
    /* The value, the layer and the viewport. Numbers out of range stand for 0. */
    const float routes[][3] = { { 1, 0, 1 }, { 2, 7, 9 }, { 4, 2, 1 } };
    for (uint32_t i = 0; i < COUNT(routes); i++) {
        struct point points[] = { { { -1, -1, 0, 1 } }, { { 3, -1, 0, 1 } }, { { -1, 3, 0, 1 } } };
        memcpy(points[0].color, routes[i], sizeof routes[i]);
        canvas_draw(&canvas, pipeline, TOPOLOGY(TRIANGLELIST), points, 3);
    }
    EXPECT_RED(&canvas, 1, x >= 2 && x < 10 && y < 5 ? 2 : x >= 60 && x < 70 && y >= 2 && y < 6, 0);
    assert_true(((float *)client_read_target(t, canvas.color, 1))[3 * 80 + 65] == 0);
    assert_true(((float *)client_read_target(t, canvas.color, 2))[3 * 80 + 65] == 4);
}

TEST(faces_are_told_apart_and_culled)
{
    struct canvas canvas = make_canvas(t, 2, 1, 1, FLOAT4, 0);
    const struct point points[] = { at(&canvas, 0, 0, 0, 0), at(&canvas, 1.2, 0, 0, 0), at(&canvas, 0, 1.2, 0, 0),
                                    at(&canvas, 1, 0, 0, 0), at(&canvas, 1, 1.2, 0, 0), at(&canvas, 2.2, 0, 0, 0) };
    for (uint32_t i = 0; i < 6; i++) {
        D3D12_GRAPHICS_PIPELINE_STATE_DESC desc = canvas_desc(&canvas, "vertex", "pixel.facts");
        D3D12_CULL_MODE mode = desc.RasterizerState.CullMode = D3D12_CULL_MODE_NONE + i / 2;
        desc.RasterizerState.FrontCounterClockwise = i % 2;
        canvas_clear(&canvas);
        canvas_draw(&canvas, client_graphics_pipeline(t, &desc), TOPOLOGY(TRIANGLELIST), points, 6);
        const float *got = canvas_read(&canvas);
        for (uint32_t k = 0; k < 2; k++) {
            bool front = k == i % 2, seen = mode != (front ? D3D12_CULL_MODE_FRONT : D3D12_CULL_MODE_BACK);
            EXPECT_FLOATS(t, got + 4 * k, ((float[]){ seen, seen && k, seen && front, seen }), 4, 0);
        }
    }
}

TEST(a_forced_sample_count_gives_the_coverage_of_more_samples_than_the_target_has)
{
    struct canvas canvas = make_canvas(t, 2, 1, 1, FLOAT4, 0);
    D3D12_GRAPHICS_PIPELINE_STATE_DESC desc = canvas_desc(&canvas, "vertex", "pixel.facts");
    desc.RasterizerState.ForcedSampleCount = 16;
    const struct point points[] = { at(&canvas, 1.25, -8, 0, 0), at(&canvas, 1.25, 8, 0, 0), at(&canvas, -8, 0, 0, 0) };
    canvas_draw(&canvas, client_graphics_pipeline(t, &desc), TOPOLOGY(TRIANGLELIST), points, 3);
    /* Samples 4, 11, 12 and 15 of the standard pattern are in the pixel's left quarter. */
    EXPECT_FLOATS(t, canvas_read(&canvas), ((float[]){ 1, 0, 1, 0xffff, 1, 0, 1, 0x9810 }), 8, 0);
}
