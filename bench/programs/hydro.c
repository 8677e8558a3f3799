// The shape of LULESH: nothing stays on the device. Each of a step's five phases sends the mesh
// and the field again, runs 11 kernels and fetches the field: 65 constructs and 2.9 MB up a step.
#include "simulation.h"

enum {
	ELEMENTS = 20 * 20 * 20,
	CORNERS = 8,
	PHASES = 5
};

static double field[ELEMENTS], force[ELEMENTS];
static struct corner {
	uint32_t neighbour;
	float weight;
} mesh[ELEMENTS][CORNERS];

static void begin(void)
{
	for (size_t i = 0; i < ELEMENTS; i++) {
		field[i] = fraction(1, i);
		for (size_t c = 0; c < CORNERS; c++) {
			size_t near = i + (c & 1) + (c >> 1 & 1) * 20 + (c >> 2) * 400;

			mesh[i][c].neighbour = (uint32_t)(near % ELEMENTS);
			mesh[i][c].weight = (float)fraction(2 + c, i);
		}
	}
}

static void run_phase(void)
{
#pragma omp target teams distribute parallel for if (target : offload)
	for (size_t i = 0; i < ELEMENTS; i++)
		force[i] = 0;
	for (size_t c = 0; c < CORNERS; c++) {
#pragma omp target teams distribute parallel for if (target : offload)
		for (size_t i = 0; i < ELEMENTS; i++)
			force[i] += mesh[i][c].weight * (field[mesh[i][c].neighbour] - field[i]);
	}
#pragma omp target teams distribute parallel for if (target : offload)
	for (size_t i = 0; i < ELEMENTS; i++)
		force[i] /= (double)CORNERS;
#pragma omp target teams distribute parallel for if (target : offload)
	for (size_t i = 0; i < ELEMENTS; i++)
		field[i] += 0.01 * force[i];
}

static void step(void)
{
	for (int phase = 0; phase < PHASES; phase++) {
#pragma omp target data if (offload) map(to : mesh) map(tofrom : field) map(alloc : force)
		run_phase();
	}
}

static double end(void)
{
	return digest(field, ELEMENTS);
}
