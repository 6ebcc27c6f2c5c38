#include "core/state.h"

static HRESULT run_pipeline(struct replay *replay, const void *arguments)
{
    replay->pipeline = *(const struct pipeline *const *)arguments;
    return S_OK;
}

bool weft_record_pipeline(struct recorder *recorder, struct pipeline *pipeline)
{
    static const struct command_type type = { "SetPipelineState", FAMILY_STATE, run_pipeline };
    struct pipeline **arguments = weft_record(recorder, &type, sizeof *arguments);
    if (arguments)
        *arguments = pipeline;
    weft_record_keep(recorder, (struct counted *)pipeline);
    return SUCCEEDED(weft_recorder_status(recorder));
}
