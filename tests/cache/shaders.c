/* The cache as a program meets it. */
#include "files.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static void run_on_new_device(struct client *t, const char *folder, const char *settings)
{
    set_variable("WEFT_CACHE", folder);
    open_device(t, settings);
    const uint32_t input[] = { 2, 3, 4, 5 }, want[] = { 4, 9, 16, 25 };
    EXPECT_U32S(t, run_compute(t, "square", input, sizeof input, sizeof want, 1), want, 4);
}

HOST_TEST(a_second_device_uses_the_entry_of_the_first)
{
    run_on_new_device(t, temporary_folder(), NULL);
    struct files first = list_files(t, temporary_folder());
    assert_int_equal(first.count, 1);
    run_on_new_device(t, temporary_folder(), NULL);
    struct files second = list_files(t, temporary_folder());
    assert_int_equal(second.count, 1);
    assert_int_equal(second.last_status.st_ino, first.last_status.st_ino);
}

HOST_TEST(each_instruction_set_and_the_debug_layer_have_their_own_entries)
{
    if (!on_cpu_adapter())
        SKIP("instruction sets are the CPU adapter's");
    run_on_new_device(t, temporary_folder(), "WEFT_ISA=sse2 WEFT_DEBUG=0");
    run_on_new_device(t, temporary_folder(), "WEFT_ISA=avx2");
    run_on_new_device(t, temporary_folder(), "WEFT_DEBUG=1");
    assert_int_equal(list_files(t, temporary_folder()).count, 3);
}

HOST_TEST(a_damaged_entry_is_compiled_again)
{
    run_on_new_device(t, temporary_folder(), NULL);
    struct files files = list_files(t, temporary_folder());
    assert_int_equal(truncate(files.last, (off_t)files.bytes / 2), 0);
    run_on_new_device(t, temporary_folder(), NULL);
    assert_int_equal(list_files(t, temporary_folder()).bytes, files.bytes);
}

HOST_TEST(a_folder_that_cannot_be_made_only_costs_time)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/file", temporary_folder());
    write_file(path, "", 0);
    capture_messages();
    run_on_new_device(t, path, NULL);
    EXPECT_NO_MESSAGE(t);
}

HOST_TEST(the_cache_can_be_turned_off)
{
    set_variable("XDG_CACHE_HOME", temporary_folder());
    run_on_new_device(t, "off", NULL);
    assert_int_equal(list_files(t, temporary_folder()).count, 0);
    run_on_new_device(t, NULL, NULL);
    assert_int_equal(list_files(t, client_format(t, "%s/weft", temporary_folder())).count, 1);
}

struct creator {
    ID3D12Device5 *device;
    D3D12_COMPUTE_PIPELINE_STATE_DESC desc;
    atomic_uint failures;
};

static void *create_and_release(void *context)
{
    struct creator *creator = context;
    for (int i = 0; i < 200; i++) {
        ID3D12PipelineState *pipeline;
        if (FAILED(ID3D12Device5_CreateComputePipelineState(creator->device, &creator->desc, &IID_ID3D12PipelineState,
                                                            (void **)&pipeline)))
            creator->failures++;
        else
            ID3D12PipelineState_Release(pipeline);
    }
    return NULL;
}

HOST_TEST(threads_share_load_and_unload_the_same_code)
{
    if (!on_cpu_adapter())
        SKIP("only the CPU adapter shares code in memory");
    run_on_new_device(t, temporary_folder(), NULL);
    struct creator creator = { t->device,
                               { ROOT_SIGNATURE(t, 0, ROOT_UAV(0), ROOT_SRV(0)), load_shader(t, "square") } };
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, create_and_release, &creator), 0);
    for (size_t i = 0; i < COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(creator.failures, 0);
    assert_int_equal(list_files(t, temporary_folder()).count, 2);
}
