/* Directed graphs in compressed sparse row form. */
#ifndef GRAPH_H
#define GRAPH_H

#ifdef __cplusplus
extern "C" {
#endif

#define MAX_DEGREE 11
#define UNREACHED (-1)

typedef struct {
    int nodes;
    int *first;  /* node v's edges are first[v] up to first[v + 1] */
    int *target; /* the node that each edge leads to */
} graph_t;

/* Makes a random graph. Returns 0 if memory runs out. */
int graph_generate(graph_t *graph, int nodes);
void graph_free(graph_t *graph);

/* Whether `level` holds every node's distance from `source`. Takes one pass over the edges. */
int graph_check_levels(const graph_t *graph, int source, const int *level);

#ifdef __cplusplus
}
#endif

#endif
