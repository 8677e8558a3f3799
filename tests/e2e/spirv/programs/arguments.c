// A parallel region that captures COUNT scalars: 200, 256 or 320.
#include "check.h"

// clang-format off
#define EIGHT(F, p) F(p##0) F(p##1) F(p##2) F(p##3) F(p##4) F(p##5) F(p##6) F(p##7)
#define SIXTY_FOUR(F, p) EIGHT(F, p##0) EIGHT(F, p##1) EIGHT(F, p##2) EIGHT(F, p##3) \
			 EIGHT(F, p##4) EIGHT(F, p##5) EIGHT(F, p##6) EIGHT(F, p##7)
#define MOST(F) SIXTY_FOUR(F, 00) SIXTY_FOUR(F, 01) SIXTY_FOUR(F, 02)
#if COUNT == 320
#define EACH(F) MOST(F) SIXTY_FOUR(F, 03) SIXTY_FOUR(F, 04)
#elif COUNT == 256
#define EACH(F) MOST(F) SIXTY_FOUR(F, 03)
#else
#define EACH(F) MOST(F) EIGHT(F, 030)
#endif
// clang-format on

// The numbers are octal, and count from 0.
#define DECLARE(n) int scalar##n = 7 * (n) + argc;
#define STORE(n) seen[i][n] = scalar##n;
#define VERIFY(n) CHECK(seen[i][n] == 7 * (n) + argc);

enum {
	ROWS = 3
};

static int seen[ROWS][320];

int main(int argc, char **argv)
{
	EACH(DECLARE)

	(void)argv;
#pragma omp target teams distribute parallel for
	for (int i = 0; i < ROWS; i++) {
		EACH(STORE)
	}
	for (int i = 0; i < ROWS; i++) {
		EACH(VERIFY)
	}
	puts("correct");
}
