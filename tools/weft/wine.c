/* See wine.h. Wine prefers its own d3d12.dll to any on a search path, so weft's has to be in a prefix's system32. */
#include "wine.h"

#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <strings.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* The fields of a PE file that say what it is. */
enum { PE_OFFSET_AT = 0x3c, MACHINE_AT = 4, MACHINE_X64 = 0x8664 };

/* Returns zero for what is no Windows program. */
static uint16_t machine_of(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char magic[2] = { 0 };
    uint32_t offset = 0;
    uint16_t machine = 0;
    if (pread(file, magic, 2, 0) == 2 && memcmp(magic, "MZ", 2) == 0 && pread(file, &offset, 4, PE_OFFSET_AT) == 4)
        pread(file, &machine, 2, (off_t)offset + MACHINE_AT);
    if (file >= 0)
        close(file);
    return machine;
}

bool is_windows_program(const char *path)
{
    return strcasecmp(strrchr(path, '.') ?: "", ".exe") == 0 || machine_of(path);
}

static char *make_folder(struct client *client, const char *path)
{
    char *partial = client_format(client, "%s/", path), absolute[PATH_MAX];
    for (char *slash = partial; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        if (mkdir(partial, 0777) != 0 && errno != EEXIST)
            client_fail(client, "cannot make the folder %s: %m", partial);
    }
    if (!realpath(partial, absolute) || access(absolute, W_OK) != 0)
        client_fail(client, "cannot write in %s: %m", path);
    return client_format(client, "%s", absolute);
}

static const char *variable(const char *name) { return *(getenv(name) ?: "") ? getenv(name) : NULL; }

static char *prefix_folder(struct client *client)
{
    if (variable("WEFT_WINEPREFIX"))
        return make_folder(client, variable("WEFT_WINEPREFIX"));
    if (variable("XDG_DATA_HOME"))
        return make_folder(client, client_format(client, "%s/weft/wine", variable("XDG_DATA_HOME")));
    if (!variable("HOME"))
        client_fail(client, "HOME is not set; name a folder for Wine's files in WEFT_WINEPREFIX");
    return make_folder(client, client_format(client, "%s/.local/share/weft/wine", variable("HOME")));
}

static char *module_folder(struct client *client)
{
    char folder[PATH_MAX];
    const char *libraries = client_library_folder(client);
    if (!realpath(client_format(client, "%s/wine/d3d12.dll", libraries), folder) &&
        !realpath(client_format(client, "%s/../wine/d3d12.dll", libraries), folder))
        client_fail(client,
                    "this weft was built without Wine; install wine64-tools and libwine-dev, and build it again");
    return client_format(client, "%.*s", (int)(strrchr(folder, '/') - folder), folder);
}

static void run_setup_step(struct client *client, const char *prefix, char **command)
{
    const char *log = client_format(client, "%s/weft-setup.log", prefix);
    int status = process_run(command, log);
    if (status == 127)
        client_fail(client, "Windows programs need Wine; install wine and wine64, or name it in WINE and WINESERVER");
    if (status != 0)
        client_fail(client, "Wine could not set up %s; its messages are in %s", prefix, log);
}

static void set_registry(struct client *client, char *wine, const char *prefix, char *key, char *name, char *type,
                         char *value)
{
    /* No offer to download Mono or Gecko, and no menu entries on the user's desktop. */
    run_setup_step(client, prefix,
                   (char *[]){ "env", "WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe=", "DISPLAY=", wine, "reg",
                               "add", key, "/v", name, "/t", type, "/d", value, "/f", NULL });
}

/* With the null driver a program has windows even without a display, and without the dialog a crash ends it. Wine reads
 * these as it starts, so it is left to stop. */
static void create_prefix(struct client *client, char *wine, const char *prefix)
{
    const char *finished = client_format(client, "%s/weft-ready", prefix);
    if (access(finished, F_OK) == 0)
        return;
    fprintf(stderr, "weft: setting up Wine in %s, once\n", prefix);
    set_registry(client, wine, prefix, "HKCU\\Software\\Wine\\Drivers", "Graphics", "REG_SZ", "x11,null");
    set_registry(client, wine, prefix, "HKCU\\Software\\Wine\\WineDbg", "ShowCrashDialog", "REG_DWORD", "0");
    run_setup_step(client, prefix, (char *[]){ (char *)(variable("WINESERVER") ?: "wineserver"), "--wait", NULL });
    close(creat(finished, 0666));
}

/* A rename, so that a program that is starting never finds the module missing. */
static void link_module(struct client *client, const char *prefix, const char *modules, const char *name)
{
    const char *place = client_format(client, "%s/drive_c/windows/system32/%s", prefix, name);
    const char *staged = client_format(client, "%s.new", place);
    unlink(staged);
    if (symlink(client_format(client, "%s/%s", modules, name), staged) != 0 || rename(staged, place) != 0)
        client_fail(client, "cannot put weft's %s at %s: %m", name, place);
}

static void set_up_prefix(struct client *client, char *wine)
{
    const char *modules = module_folder(client), *prefix = prefix_folder(client);
    setenv("WINEPREFIX", prefix, true);
    setenv("WINEARCH", "win64", true);
    setenv("WINEDEBUG", "-all,err+module", false);
    int lock = open(prefix, O_RDONLY | O_CLOEXEC);
    if (lock < 0 || flock(lock, LOCK_EX) != 0)
        client_fail(client, "cannot lock %s: %m", prefix);
    create_prefix(client, wine, prefix);
    link_module(client, prefix, modules, "d3d12.dll");
    link_module(client, prefix, modules, "dxgi.dll");
    close(lock);
    const char *theirs = variable("WINEDLLOVERRIDES");
    setenv("WINEDLLOVERRIDES", client_format(client, "winemenubuilder.exe=;%s;d3d12,dxgi=n,b", theirs ?: ""), true);
}

static void set_up_presentation(struct client *client, struct presentation presentation)
{
    if (presentation.frames)
        setenv("WEFT_FRAMES", client_format(client, "%u", presentation.frames), true);
    if (!presentation.capture_folder)
        return;
    const char *folder = make_folder(client, presentation.capture_folder);
    if (access(client_format(client, "%s/frame-0001.png", folder), F_OK) == 0)
        client_fail(client, "%s already holds frames; remove them, or name another folder",
                    presentation.capture_folder);
    setenv("WEFT_CAPTURE", folder, true);
}

char **wine_prepare(struct client *client, char **command, struct presentation presentation)
{
    if (access(command[0], R_OK) != 0)
        client_fail(client, "cannot run %s: %m", command[0]);
    if (machine_of(command[0]) != MACHINE_X64)
        client_fail(client, "cannot run %s: it is not a Windows program for x64", command[0]);
    char *wine = (char *)(variable("WINE") ?: "wine");
    set_up_presentation(client, presentation);
    set_up_prefix(client, wine);

    size_t count = 0;
    while (command[count])
        count++;
    char **words = client_alloc(client, (count + 2) * sizeof *words);
    memcpy(words + 1, command, count * sizeof *words);
    words[0] = wine;
    /* Wine would look for a bare name in its own folders first. */
    words[1] = strchr(command[0], '/') ? command[0] : client_format(client, "./%s", command[0]);
    return words;
}
