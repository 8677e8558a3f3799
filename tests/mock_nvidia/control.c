/*
 * Answers to the driver's control commands, which describe a small A100 or H100. libcuda clears
 * its buffers and is content with zeros from most commands, so those not named here just succeed.
 */
#include "tests/mock_nvidia/mock.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
	GET_VERSION = 0x101,
	GET_ATTACHED_GPUS = 0x201,
	GET_GPU_POSITION = 0x202,
	GET_GPU_POSITION_SHORT = 0x205,
	GET_PROBED_GPUS = 0x214,
	GET_ACTIVE_GPUS = 0x288,
	GET_MEMORY_KIND = 0xd01,
	GET_SUBDEVICE_COUNT = 0x800280,
	GET_CLASSES = 0x800292,
	GET_CHANNEL_IDS = 0x80170d,
	GET_NAME = 0x20800110,
	GET_ECC_STATUS = 0x2080012f,
	GET_COMPUTE_MODE = 0x20800131,
	RESERVE_GPU = 0x20800145,
	UNRESERVE_GPU = 0x20800146,
	GET_UUID = 0x2080014a,
	GET_ENGINES = 0x20800170,
	GET_FABRIC_STATUS = 0x208001a3,
	GET_PROCESSOR_FACTS = 0x20801201,
	GET_CONTEXT_SIZE = 0x20801218,
	GET_PROCESSOR_ORDER = 0x2080121b,
	GET_CLUSTER_MASK = 0x2080122a,
	GET_PAIR_MASK = 0x2080122b,
	GET_MEMORY_FACTS = 0x20801303,
	GET_ARCHITECTURE = 0x20801701,
	GET_COPY_ENGINE_ABILITIES = 0x20802a0a,
	GET_NVLINK_STATUS = 0x20803002,
};

/* Multiprocessors come in pairs, and pairs in clusters. */
enum {
	CLUSTERS = 2,
	PAIRS_PER_CLUSTER = 4,
	PAIRS = CLUSTERS * PAIRS_PER_CLUSTER,
	PROCESSORS = 2 * PAIRS,
	COPY_ENGINES = 5,
};

enum processor_fact {
	FACT_CLUSTERS = 0x07,
	FACT_PAIRS = 0x09,
	FACT_REGISTER_BANKS = 0x0a,
	FACT_REGISTERS_PER_BANK = 0x0b,
	FACT_COMPUTE_CAPABILITY = 0x0c,
	FACT_WARPS_PER_PROCESSOR = 0x0d,
	FACT_THREADS_PER_WARP = 0x0e,
	FACT_MAX_CLUSTERS = 0x14,
	FACT_MAX_PAIRS_PER_CLUSTER = 0x17,
	FACT_PROCESSORS_PER_PAIR = 0x20,
	FACT_SUBCONTEXTS = 0x2c,
	FACT_SUBCONTEXTS_PER_ENGINE = 0x2e,
	FACT_GROUPS_PER_CLUSTER = 0x3a,
};

enum memory_fact {
	FACT_VISIBLE_KIB = 0x05,
	FACT_FITTED_KIB = 0x07,
	FACT_TOTAL_KIB = 0x08,
	FACT_HEAP_KIB = 0x09,
	FACT_BUS_BITS = 0x0b,
	FACT_FREE_KIB = 0x16,
	FACT_CACHE_BYTES = 0x1b,
	FACT_USABLE_KIB = 0x20,
};

struct fact {
	uint32_t key, value;
};

static void answer_facts(struct fact *asked, uint32_t count, const struct fact *known,
			 size_t known_count)
{
	for (uint32_t i = 0; i < count; i++) {
		asked[i].value = 0;
		for (size_t k = 0; k < known_count; k++)
			if (known[k].key == asked[i].key)
				asked[i].value = known[k].value;
	}
}

static void get_processor_facts(void *parameters)
{
	const struct fact known[] = {
		{FACT_CLUSTERS, CLUSTERS},
		{FACT_PAIRS, PAIRS},
		{FACT_REGISTER_BANKS, 4},
		{FACT_REGISTERS_PER_BANK, 512},
		{FACT_COMPUTE_CAPABILITY, settings.hopper ? 0x900 : 0x800},
		{FACT_WARPS_PER_PROCESSOR, 64},
		{FACT_THREADS_PER_WARP, 32},
		{FACT_MAX_CLUSTERS, 8},
		{FACT_MAX_PAIRS_PER_CLUSTER, 9},
		{FACT_PROCESSORS_PER_PAIR, 2},
		{FACT_SUBCONTEXTS, 64},
		{FACT_SUBCONTEXTS_PER_ENGINE, 64},
		{FACT_GROUPS_PER_CLUSTER, 3},
	};
	struct {
		uint32_t count;
		struct fact *facts;
	} *query = parameters;

	answer_facts(query->facts, query->count, known, LENGTH(known));
}

static void get_memory_facts(unsigned gpu, void *parameters)
{
	const uint32_t total_kib = (uint32_t)(GPU_MEMORY_BYTES >> 10);
	const struct fact known[] = {
		{FACT_VISIBLE_KIB, total_kib},
		{FACT_FITTED_KIB, total_kib},
		{FACT_TOTAL_KIB, total_kib},
		{FACT_HEAP_KIB, total_kib},
		{FACT_USABLE_KIB, total_kib},
		{FACT_FREE_KIB, (uint32_t)(gpu_memory_free(gpu) >> 10)},
		{FACT_BUS_BITS, 5120},
		{FACT_CACHE_BYTES, 50 << 20},
	};
	struct {
		uint32_t count;
		struct fact facts[];
	} *query = parameters;

	answer_facts(query->facts, query->count, known, LENGTH(known));
}

/* A table of 512 rows and then two counts. Rows are longer in newer drivers; the size tells. */
static void get_processor_order(uint16_t *table, size_t size)
{
	enum {
		ROWS = 512
	};
	enum {
		CLUSTER,
		PAIR_IN_CLUSTER,
		PLACE_IN_PAIR,
		PAIR,
		VIRTUAL_CLUSTER,
		MOVABLE_PAIR
	};
	size_t columns = size / sizeof(*table) / ROWS;

	for (size_t processor = 0; processor < PROCESSORS; processor++) {
		uint16_t *row = table + processor * columns, pair = (uint16_t)(processor / 2);

		row[CLUSTER] = row[VIRTUAL_CLUSTER] = pair % CLUSTERS;
		row[PAIR_IN_CLUSTER] = row[MOVABLE_PAIR] = pair / CLUSTERS;
		row[PLACE_IN_PAIR] = processor % 2;
		row[PAIR] = pair;
	}
	table[ROWS * columns] = PROCESSORS;
	table[ROWS * columns + 1] = PAIRS;
}

/* It is asked twice: for the size of the strings, and then with room for them. */
static void get_version(void *parameters)
{
	enum {
		STRING_BYTES = 32
	};
	struct {
		uint32_t size;
		char *strings[3];
	} *query = parameters;

	query->size = STRING_BYTES;
	for (size_t i = 0; i < LENGTH(query->strings); i++)
		if (query->strings[i])
			snprintf(query->strings[i], STRING_BYTES, "%s", settings.version);
}

static void get_gpu_ids(uint32_t *ids, size_t size)
{
	memset(ids, 0xff, size);
	for (unsigned gpu = 0; gpu < settings.gpus; gpu++)
		ids[gpu] = FIRST_GPU_ID + gpu;
}

static void get_active_gpus(void *parameters)
{
	struct {
		uint32_t count;
		struct {
			uint32_t id, partition, slice;
		} gpus[];
	} *answer = parameters;

	answer->count = settings.gpus;
	for (unsigned gpu = 0; gpu < settings.gpus; gpu++) {
		answer->gpus[gpu].id = FIRST_GPU_ID + gpu;
		answer->gpus[gpu].partition = answer->gpus[gpu].slice = UINT32_MAX; /* no MIG */
	}
}

/* The two forms of this command begin alike and end alike. */
static void get_gpu_position(void *parameters, size_t size)
{
	struct {
		uint32_t id, unused, device;
	} *start = parameters;
	struct {
		uint32_t board, gpu;
		int32_t numa_node;
	} *end = (void *)((char *)parameters + size - sizeof(*end));

	start->device = end->gpu = start->id - FIRST_GPU_ID;
	end->board = start->id;
	end->numa_node = -1;
}

static void get_classes(uint32_t *words)
{
	/* Channel, compute engine, copy engine and doorbell. */
	static const uint32_t ampere[] = {CLASS_AMPERE_CHANNEL, 0xc6c0, 0xc6b5, 0xc561};
	static const uint32_t hopper[] = {CLASS_HOPPER_CHANNEL, 0xcbc0, 0xc8b5, 0xc661};
	/* Channel group, subcontext, debugger, shared counters, and address range. */
	static const uint32_t common[] = {0xa06c, 0x9067, 0x83de,
					  0xde,	  0x50a0, CLASS_ADDRESS_SPACE};

	words[0] = LENGTH(hopper) + LENGTH(common);
	memcpy(words + 1, settings.hopper ? hopper : ampere, sizeof(hopper));
	memcpy(words + 1 + LENGTH(hopper), common, sizeof(common));
}

static void get_engines(uint32_t *words)
{
	enum {
		COMPUTE_ENGINE = 1,
		FIRST_COPY_ENGINE = 9
	};

	words[0] = 1 + COPY_ENGINES;
	words[1] = COMPUTE_ENGINE;
	for (uint32_t i = 0; i < COPY_ENGINES; i++)
		words[2 + i] = FIRST_COPY_ENGINE + i;
}

static void get_copy_engine_abilities(void *parameters)
{
	enum {
		TIED_TO_COMPUTE = 0xe3,
		INDEPENDENT = 0x6c
	};
	struct {
		uint16_t abilities[64];
		uint64_t present;
	} *answer = parameters;

	answer->present = (1 << COPY_ENGINES) - 1;
	for (int i = 0; i < COPY_ENGINES; i++)
		answer->abilities[i] = i < 2 ? TIED_TO_COMPUTE : INDEPENDENT;
}

static void get_uuid(unsigned gpu, void *parameters)
{
	struct {
		uint32_t unused[2], size;
		uint8_t bytes[16];
	} *answer = parameters;

	answer->size = sizeof(answer->bytes);
	memset(answer->bytes, 0x11 * (int)(gpu + 1), sizeof(answer->bytes));
}

static void get_memory_kind(void *parameters)
{
	enum {
		ON_HOST = 1,
		ON_GPU = 2,
		REGISTERS = 3
	};
	struct {
		uint32_t handle, unused, kind;
	} *query = parameters;
	struct object *object = object_find(query->handle);
	uint32_t class = object ? object->class : 0;

	if (class == CLASS_HOST_MEMORY || class == CLASS_CALLER_MEMORY)
		query->kind = ON_HOST;
	else
		query->kind = class == CLASS_GPU_MEMORY ? ON_GPU : REGISTERS;
}

static void get_channel_ids(void *parameters)
{
	static uint32_t last_id;
	struct {
		uint32_t count;
		uint64_t unused;
		uint32_t *ids;
	} *query = parameters;

	for (uint32_t i = 0; i < query->count; i++)
		query->ids[i] = ++last_id;
}

/*
 * The lock of exclusive mode is an abstract socket's name. It goes with its process, and a sandbox
 * must allow it anyway, since libcuda binds one too. The number of the node's /dev is part of it.
 */
static struct {
	unsigned count;
	int socket;
} reservations[MAX_GPUS];

static enum status reserve(unsigned gpu)
{
	struct sockaddr_un name = {.sun_family = AF_UNIX};
	struct stat dev;
	int fd;

	if (!settings.exclusive)
		return STATUS_OK;
	if (!reservations[gpu].count) {
		if (stat("/dev", &dev))
			give_up("there is no /dev");
		snprintf(name.sun_path + 1, sizeof(name.sun_path) - 1, "mocknv-%lu-gpu-%u",
			 dev.st_dev, gpu);
		fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
		if (fd < 0)
			give_up("cannot make a socket for exclusive mode");
		if (bind(fd, (struct sockaddr *)&name, sizeof(name))) {
			close(fd);
			return STATUS_IN_USE;
		}
		reservations[gpu].socket = fd;
	}
	reservations[gpu].count++;
	return STATUS_OK;
}

static void unreserve(unsigned gpu)
{
	if (!reservations[gpu].count)
		return;
	if (--reservations[gpu].count == 0)
		close(reservations[gpu].socket);
}

enum status control(unsigned gpu, uint32_t command, void *parameters, size_t size)
{
	enum {
		AMPERE = 0x170,
		HOPPER = 0x180,
		MODE_SHARED = 0,
		MODE_EXCLUSIVE_PROCESS = 3
	};
	enum {
		NAME_WORD = 1,
		CONTEXT_SIZE_WORD = 2,
		CLUSTER_MASK_WORD = 4,
		PAIR_MASK_WORD = 5
	};
	uint32_t *words = parameters;

	switch (command) {
	case GET_VERSION:
		get_version(parameters);
		break;
	case GET_ATTACHED_GPUS:
	case GET_PROBED_GPUS:
		get_gpu_ids(parameters, size);
		break;
	case GET_ACTIVE_GPUS:
		get_active_gpus(parameters);
		break;
	case GET_GPU_POSITION:
	case GET_GPU_POSITION_SHORT:
		get_gpu_position(parameters, size);
		break;
	case GET_SUBDEVICE_COUNT:
		words[0] = 1;
		break;
	case GET_ARCHITECTURE:
		words[0] = settings.hopper ? HOPPER : AMPERE;
		break;
	case GET_NAME:
		memcpy(&words[NAME_WORD], settings.hopper ? "Mock H100" : "Mock A100",
		       sizeof("Mock H100"));
		break;
	case GET_UUID:
		get_uuid(gpu, parameters);
		break;
	case GET_CLASSES:
		get_classes(parameters);
		break;
	case GET_ENGINES:
		get_engines(parameters);
		break;
	case GET_COPY_ENGINE_ABILITIES:
		get_copy_engine_abilities(parameters);
		break;
	case GET_PROCESSOR_FACTS:
		get_processor_facts(parameters);
		break;
	case GET_PROCESSOR_ORDER:
		get_processor_order(parameters, size);
		break;
	case GET_CLUSTER_MASK:
		words[CLUSTER_MASK_WORD] = (1 << CLUSTERS) - 1;
		break;
	case GET_PAIR_MASK:
		words[PAIR_MASK_WORD] = (1 << PAIRS_PER_CLUSTER) - 1;
		break;
	case GET_CONTEXT_SIZE:
		words[CONTEXT_SIZE_WORD] = 1 << 20;
		break;
	case GET_MEMORY_FACTS:
		get_memory_facts(gpu, parameters);
		break;
	case GET_MEMORY_KIND:
		get_memory_kind(parameters);
		break;
	case GET_CHANNEL_IDS:
		get_channel_ids(parameters);
		break;
	case GET_COMPUTE_MODE:
		words[0] = settings.exclusive ? MODE_EXCLUSIVE_PROCESS : MODE_SHARED;
		break;
	case RESERVE_GPU:
		return reserve(gpu);
	case UNRESERVE_GPU:
		unreserve(gpu);
		break;
	case GET_ECC_STATUS:
	case GET_FABRIC_STATUS:
	case GET_NVLINK_STATUS:
		return STATUS_NOT_SUPPORTED;
	default:
		break;
	}
	return STATUS_OK;
}
