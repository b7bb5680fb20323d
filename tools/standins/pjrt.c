// A stand-in PJRT plugin: the second of the two hosts of a v5e 2x4 slice. Besides the variables of standin.h:
//
//   STANDIN_PLATFORM  its platform name (default `tpu`).
//   STANDIN_ALIAS     `1` keeps the host's memory as the device buffer, against the rules.
//   STANDIN_LOCK      a file. If it exists, it is removed and no client is created, as when the devices are busy.
//
// Its platform version tells the value of TPU_SKIP_MDS_QUERY and how many options its client was given.

#include <stdint.h>

#include "standin.h"

#define FAILURE(code) "the stand-in was told to fail"

// An error is its own message.
typedef const char *Error;

// The arguments of every call. After a size and an extension, each field of those used here takes one word.
typedef struct {
  size_t size, extension;
  union {
    void *pointer;
    const char *text;
    size_t number;
    int integer;
  } field[20];
} Arguments;

typedef struct {
  size_t size, extension;
  const char *name;
  size_t name_size;
  int type;
  const int64_t *list;
  size_t count;
} NamedList;

typedef struct {
  int id;
  int64_t coords[3];
  NamedList attribute;
} Device;

typedef struct {
  const void *bytes;
  size_t size;
  char own[];
} Buffer;

static Device devices[8], *list[8];
static char version[80];

static Error give(Arguments *a, const void *start, size_t count) {
  a->field[1].text = start;
  a->field[2].number = count;
  return NULL;
}

static Error give_text(Arguments *a, const char *text) { return give(a, text, strlen(text)); }
static Error give_integer(Arguments *a, int integer) { return a->field[1].integer = integer, NULL; }
static Error give_pointer(Arguments *a, void *pointer) { return a->field[1].pointer = pointer, NULL; }
static int id_of(Arguments *a) { return ((Device *)a->field[0].pointer)->id; }

static Error nothing(Arguments *a) { return (void)a, NULL; }
static Error error_message(Arguments *a) { return give_text(a, a->field[0].text); }
static Error platform_name(Arguments *a) { return give_text(a, setting("STANDIN_PLATFORM", "tpu")); }
static Error platform_version(Arguments *a) { return give_text(a, version); }
static Error process_index(Arguments *a) { return give_integer(a, 1); }
static Error all_devices(Arguments *a) { return give(a, list, 8); }
static Error local_devices(Arguments *a) { return give(a, list + 4, 4); }
static Error itself(Arguments *a) { return give_pointer(a, a->field[0].pointer); }
static Error device_id(Arguments *a) { return give_integer(a, id_of(a)); }
static Error device_process(Arguments *a) { return give_integer(a, id_of(a) / 4); }
static Error hardware_id(Arguments *a) { return give_integer(a, id_of(a) % 4); }
static Error kind(Arguments *a) { return give_text(a, "TPU v5 lite"); }

static Error PJRT_Plugin_Initialize(Arguments *a) {
  ENTER(NO_DEVICE);
  return nothing(a);
}

static Error PJRT_Client_Create(Arguments *a) {
  ENTER(NO_DEVICE);
  if (unlink(setting("STANDIN_LOCK", "")) == 0) return FAILURE(10);
  for (int id = 0; id < 8; id++) {
    devices[id] = (Device){id, {id % 2, id / 2, 0}, {sizeof(NamedList), 0, "coords", 6, 2, devices[id].coords, 3}};
    list[id] = &devices[id];
  }
  snprintf(version, sizeof version, "skip %s\noptions %zu", setting("TPU_SKIP_MDS_QUERY", "unset"), a->field[1].number);
  a->field[6].pointer = devices;
  return NULL;
}

static Error PJRT_Client_Destroy(Arguments *a) {
  ENTER(NO_DEVICE);
  return nothing(a);
}

static Error attributes(Arguments *a) {
  a->field[1].number = 1;
  a->field[2].pointer = &devices[id_of(a)].attribute;
  return NULL;
}

static Error memory_stats(Arguments *a) {
  a->field[1].number = id_of(a) * MIB;
  a->field[8].number = 16000 * MIB;
  a->field[9].number = 1;
  return NULL;
}

static Error from_host(Arguments *a) {
  enum { U32 = 8 };
  size_t size = *(int64_t *)a->field[3].pointer * (a->field[2].integer == U32 ? 4 : 1);
  Buffer *buffer = malloc(sizeof *buffer + size);
  buffer->size = size;
  buffer->bytes = is_set_to("STANDIN_ALIAS", "1") ? a->field[1].pointer : memcpy(buffer->own, a->field[1].pointer, size);
  a->field[11].pointer = a->field[12].pointer = buffer;
  return NULL;
}

static Error to_host(Arguments *a) {
  Buffer *buffer = a->field[4].pointer = a->field[0].pointer;
  if (a->field[3].number < buffer->size) return "the destination is too small";
  memcpy(a->field[2].pointer, buffer->bytes, buffer->size);
  return NULL;
}

static Error destroy_buffer(Arguments *a) { return free(a->field[0].pointer), NULL; }

// The table stops short of the topology functions, as an old plugin's would.
static const struct {
  size_t size, extension, version_size, version_extension;
  int major, minor;
  Error (*entries[73])(Arguments *);
} api = {sizeof api, 0, 24, 0, 0, 77, {
    [0] = nothing,         [1] = error_message,       [3] = PJRT_Plugin_Initialize, [5] = nothing,
    [8] = nothing,         [10] = PJRT_Client_Create, [11] = PJRT_Client_Destroy,   [12] = platform_name,
    [13] = process_index,  [14] = platform_version,   [15] = all_devices,           [16] = local_devices,
    [22] = from_host,      [23] = device_id,          [24] = device_process,        [25] = attributes,
    [26] = kind,           [29] = itself,             [31] = hardware_id,           [34] = memory_stats,
    [58] = destroy_buffer, [70] = to_host,            [72] = itself,
}};

const void *GetPjrtApi(void) { return &api; }
