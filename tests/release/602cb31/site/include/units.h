#define METRE 100
