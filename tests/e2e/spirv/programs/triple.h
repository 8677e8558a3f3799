// Large enough to be passed and returned in memory.
struct triple {
	long first, second, third;
};
