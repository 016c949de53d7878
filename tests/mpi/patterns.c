// MPI programs with one planted slow rank, or none: patterns PATTERN SEED SLOW_RANK FACTOR.
// Work is a sleep, which SimGrid simulates and which lets many ranks share few cores.
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROUNDS = 12, MICROSECONDS = 8000, SMALL = 16, LARGE = 40000 };

static int rank, size, columns;
static double factor = 1, out[LARGE], in[4][LARGE];
static unsigned short seed[3];
static MPI_Comm row;
static MPI_Win window;

static void work(double share) { usleep(MICROSECONDS * share * factor * (0.95 + 0.1 * erand48(seed))); }
static int ring(int step) { return (rank + step + size) % size; }
static void send_to(int peer) { MPI_Send(out, SMALL, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD); }
static void receive(int peer) { MPI_Recv(in, SMALL, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); }

static void halo(void) {
    int peers[] = {ring(1), ring(-1), ring(columns), ring(-columns)};
    MPI_Request requests[8];
    work(1);
    for (int i = 0; i < 4; i++) MPI_Irecv(in[i], SMALL, MPI_DOUBLE, peers[i], i ^ 1, MPI_COMM_WORLD, &requests[i]);
    for (int i = 0; i < 4; i++) MPI_Isend(out, SMALL, MPI_DOUBLE, peers[i], i, MPI_COMM_WORLD, &requests[4 + i]);
    MPI_Waitall(8, requests, MPI_STATUSES_IGNORE);
}

static void sendrecv(void) {
    work(1);
    for (int step = -1; step <= 1; step += 2)
        MPI_Sendrecv(out, SMALL, MPI_DOUBLE, ring(step), 0, in, SMALL, MPI_DOUBLE, ring(-step), 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
}

static void rendezvous(void) {
    MPI_Request request;
    work(1);
    MPI_Isend(out, LARGE, MPI_DOUBLE, ring(1), 0, MPI_COMM_WORLD, &request);
    MPI_Recv(in, LARGE, MPI_DOUBLE, ring(-1), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void pipeline(void) {
    if (rank > 0) receive(rank - 1);
    work(1);
    if (rank + 1 < size) send_to(rank + 1);
}

static void wavefront(void) {
    if (rank % columns > 0) receive(rank - 1);
    if (rank >= columns) receive(rank - columns);
    work(1);
    if (rank % columns + 1 < columns) send_to(rank + 1);
    if (rank + columns < size) send_to(rank + columns);
}

static void sweeps(void) {
    wavefront();
    wavefront();
    MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void tree(void) {
    work(1);
    for (int child = 2 * rank + 1; child <= 2 * rank + 2 && child < size; child++) receive(child);
    if (rank > 0) send_to((rank - 1) / 2), receive((rank - 1) / 2);
    for (int child = 2 * rank + 1; child <= 2 * rank + 2 && child < size; child++) send_to(child);
}

static void probe(void) {
    work(1);
    send_to(ring(1));
    MPI_Probe(ring(-1), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    receive(ring(-1));
}

static void polling(void) {
    MPI_Request request;
    MPI_Irecv(in, SMALL, MPI_DOUBLE, ring(-1), 0, MPI_COMM_WORLD, &request);
    work(1);
    send_to(ring(1));
    for (int is_done = 0; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE), !is_done;) usleep(50);
}

static void reduce(void) {
    work(1);
    MPI_Reduce(out, in, SMALL, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
}

static void bcast(void) {
    reduce();
    MPI_Bcast(out, SMALL, MPI_DOUBLE, 0, MPI_COMM_WORLD);
}

static void iallreduce(void) {
    MPI_Request request;
    work(0.8);
    MPI_Iallreduce(out, in, SMALL, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
    work(0.2);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void rows(void) {
    work(1);
    MPI_Allreduce(out, in, SMALL, MPI_DOUBLE, MPI_SUM, row);
}

static void fence(void) {
    work(1);
    MPI_Put(out, SMALL, MPI_DOUBLE, ring(1), 0, SMALL, MPI_DOUBLE, window);
    MPI_Win_fence(0, window);
}

#define PATTERN(name) {#name, name}
static const struct {
    const char *name;
    void (*round)(void);
} PATTERNS[] = {PATTERN(halo),   PATTERN(sendrecv),   PATTERN(rendezvous), PATTERN(pipeline), PATTERN(wavefront),
                PATTERN(sweeps), PATTERN(tree),       PATTERN(probe),      PATTERN(polling),  PATTERN(reduce),
                PATTERN(bcast),  PATTERN(iallreduce), PATTERN(rows),       PATTERN(fence)};

int main(int count, char **arguments) {
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    columns = size > 8 ? 4 : 2;
    seed[0] = rank * 7919, seed[1] = atoi(arguments[2]), seed[2] = rank * 31 + seed[1];
    if (rank == atoi(arguments[3])) factor = atof(arguments[4]);
    MPI_Comm_split(MPI_COMM_WORLD, rank / columns, rank, &row);
    int has_window = !strcmp(arguments[1], "fence");
    if (has_window) MPI_Win_create(in, sizeof in[0], sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Barrier(MPI_COMM_WORLD);
    if (has_window) MPI_Win_fence(0, window);
    for (size_t i = 0; i < sizeof PATTERNS / sizeof *PATTERNS; i++)
        for (int round = 0; round < ROUNDS && !strcmp(arguments[1], PATTERNS[i].name); round++) PATTERNS[i].round();
    if (has_window) MPI_Win_free(&window);
    return MPI_Finalize();
}
