/* What the compiler and the shared operations ask of this back end, in every stage. */
#include "cuda/kernels/warp.h"
#include "device/invocation.h"

/* Direct3D allows a division the error of a reciprocal and a product. */
float divide_f32(struct invocation *in, float x, float y) { return __nvvm_div_approx_ftz_f(x, y); }

/* Nothing outside can stop a kernel, so a thread looks at the clock itself, now and then. */
enum { TURNS_BETWEEN_LOOKS = 1 << 16, TURN = (1ull << 32) / TURNS_BETWEEN_LOOKS, TICK_SHIFT = 20 };

/* Gives the tick at which the thread first looked. */
PER_LANE static uint32_t look_at_clock(struct fault *fault, uint32_t started, uint32_t line, uint32_t x, uint32_t y,
                                       uint32_t z)
{
    volatile struct stream_status *status = stream_status(fault);
    uint32_t now = gpu_nanoseconds() >> TICK_SHIFT | 1;
    uint64_t timeout = status->timeout_seconds * 1000000000ull >> TICK_SHIFT;
    if (started && timeout && now - started > timeout) {
        fault_raise_in_shader(fault, shader_constants.place, line, x, y, z, HUNG_FORMAT, status->timeout_seconds, 0, 0);
        status->hung = true;
    }
    if (status->hung)
        __asm__ volatile("exit;");
    return started ? started : now;
}

/* Keeping the thread's index through every loop would cost registers. */
void loop_turn(struct invocation *in)
{
    uint32_t unknown = shader_constants.debug ? 0 : THREAD_UNKNOWN;
    in->turns += TURN;
    if (UNLIKELY(!in->turns))
        in->started = look_at_clock(constant_pointer(&in->launch->fault), in->started, unknown ? 0 : in->line,
                                    in->thread[0] | unknown, in->thread[1] | unknown, in->thread[2] | unknown);
}

void clock_kernel(uint64_t *const *to) { **to = gpu_nanoseconds(); }
