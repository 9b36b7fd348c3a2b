/* Making graphs, and checking a search without repeating it. */

#include "graph.h"

#include <stdint.h>
#include <stdlib.h>

/* Marsaglia's xorshift. Unlike rand(), it is the same everywhere. */
static uint32_t next_random(uint64_t *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    return (uint32_t)(*state >> 32);
}

int graph_generate(graph_t *graph, int nodes)
{
    uint64_t state = 0x9e3779b97f4a7c15u;

    graph->nodes = nodes;
    graph->first = malloc((nodes + 1) * sizeof(int));
    if (!graph->first)
        return 0;
    graph->first[0] = 0;
    for (int v = 0; v < nodes; v++)
        graph->first[v + 1] = graph->first[v] + 1 + next_random(&state) % MAX_DEGREE;

    graph->target = malloc(graph->first[nodes] * sizeof(int));
    if (!graph->target) {
        free(graph->first);
        return 0;
    }
    for (int e = 0; e < graph->first[nodes]; e++)
        graph->target[e] = next_random(&state) % nodes;
    return 1;
}

void graph_free(graph_t *graph)
{
    free(graph->first);
    free(graph->target);
}

/*
 * Levels are distances exactly when the source has level 0, no edge from a reached node skips a
 * level or leads to an unreached node, and every other reached node has an edge from the level
 * before its own.
 */
int graph_check_levels(const graph_t *graph, int source, const int *level)
{
    char *has_parent = calloc(graph->nodes, 1);
    int ok = has_parent && level[source] == 0;

    for (int v = 0; ok && v < graph->nodes; v++) {
        if (level[v] == UNREACHED)
            continue;
        for (int e = graph->first[v]; e < graph->first[v + 1]; e++) {
            int w = graph->target[e];
            if (level[w] == UNREACHED || level[w] > level[v] + 1)
                ok = 0;
            else if (level[w] == level[v] + 1)
                has_parent[w] = 1;
        }
    }
    for (int v = 0; ok && v < graph->nodes; v++)
        ok = v == source || level[v] == UNREACHED || has_parent[v];
    free(has_parent);
    return ok;
}
