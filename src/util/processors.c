#include "util/processors.h"

#include <linux/limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum isa processors_isa(void)
{
    __builtin_cpu_init();
    return __builtin_cpu_supports("x86-64-v4") ? ISA_AVX512 : __builtin_cpu_supports("x86-64-v3") ? ISA_AVX2 : ISA_SSE2;
}

/* Empty when the file cannot be read. */
static char *read_text(const char *folder, const char *name, char *text, size_t size)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    text[file ? fread(text, 1, size - 1, file) : 0] = 0;
    if (file)
        fclose(file);
    return text;
}

static uint32_t within_quota(uint32_t count, long long quota, long long period)
{
    return quota > 0 && period > 0 ? MIN(count, divide_up(quota, period)) : count;
}

static uint32_t within_cgroup_v1(uint32_t count)
{
    char text[32];
    long long quota = strtoll(read_text("/sys/fs/cgroup/cpu", "cpu.cfs_quota_us", text, sizeof text), NULL, 10);
    long long period = strtoll(read_text("/sys/fs/cgroup/cpu", "cpu.cfs_period_us", text, sizeof text), NULL, 10);
    return within_quota(count, quota, period);
}

/* Any group between the process's own and the root may set a quota. */
static uint32_t within_cgroup_v2(uint32_t count)
{
    static const char root[] = "/sys/fs/cgroup";
    char text[2048], folder[sizeof root + sizeof text];
    const char *line = strstr(read_text("/proc/self", "cgroup", text, sizeof text), "0::/");
    const char *group = line ? line + strlen("0::") : "";
    snprintf(folder, sizeof folder, "%s%.*s", root, (int)strcspn(group, "\n"), group);
    for (; strlen(folder) >= strlen(root); *strrchr(folder, '/') = 0) {
        char *period;
        long long quota = strtoll(read_text(folder, "cpu.max", text, sizeof text), &period, 10);
        count = within_quota(count, quota, strtoll(period, NULL, 10));
    }
    return count;
}

uint32_t processors_usable(void)
{
    cpu_set_t sets[8];
    uint32_t count = sched_getaffinity(0, sizeof sets, sets) ? 1 : CPU_COUNT_S(sizeof sets, sets);
    return within_cgroup_v1(within_cgroup_v2(count));
}
