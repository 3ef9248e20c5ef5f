/* A compiled tree, written back as a designer would. */
#include "server/config/wildlife.h"
#include "server/game/vocabulary.h"

/* A failed write stays in the stream's error flag. */
static void put_term(FILE *out, const struct species *species, const struct term *term,
                     enum term_type type) {
    char texts[2][VALUE_TEXT_SIZE];
    if (term->source == TERM_VARIABLE)
        fprintf(out, "\"%s\"", species->variables[term->variable].name);
    else if (term->source != TERM_CONSTANT)
        fprintf(out, "\"%s%s\"", term->prefix, named_terms[term->source].name);
    else if (type == TYPE_PLACE)
        fprintf(out, "[%s, %s]", format_decimal(term->point.x, texts[0]),
                format_decimal(term->point.z, texts[1]));
    else if (type == TYPE_TRUTH)
        fputs(term->number != 0 ? "true" : "false", out);
    else
        fputs(format_decimal(term->number, texts[0]), out);
}

static void begin_member(const struct printer *printer, const char *key) {
    fprintf(printer->out, "%*s%s = ", 2 * printer->depth, "", key);
}

static void print_call(const struct printer *printer, const struct species *species,
                       const struct call *call) {
    const struct call_syntax *syntax = &call_syntax[call->kind];
    begin_member(printer, syntax->is_action ? "do" : call->is_negated ? "unless" : "when");
    fprintf(printer->out, "(\"%s\"", syntax->name);
    for (size_t i = 0; syntax->parameters[i].name; i++) {
        fputs(", ", printer->out);
        put_term(printer->out, species, &call->arguments[i], syntax->parameters[i].type);
    }
    fputs(");\n", printer->out);
}

/* Leaves its group open. */
/* NOLINTNEXTLINE(misc-no-recursion): a tree is at most TREE_DEPTH_MAX deep */
static void print_node(struct printer *printer, const struct species *species, uint32_t index,
                       const char *opening) {
    const struct node *nodes = species->tree.nodes;
    const struct node *node = &nodes[index];
    const struct node_syntax *syntax = &node_syntax[node->kind];
    print_begin(printer, opening);
    print_text(printer, "node", syntax->name);
    if (node->label[0] != '\0')
        print_text(printer, "label", node->label);
    if (node->call.kind != CALL_ABSENT)
        print_call(printer, species, &node->call);
    for (size_t i = 0; syntax->parameters[i].name; i++) {
        begin_member(printer, syntax->parameters[i].name);
        put_term(printer->out, species, &node->arguments[i], syntax->parameters[i].type);
        fputs(";\n", printer->out);
    }

    if (syntax->children == CHILDREN_ONE) {
        print_node(printer, species, index + 1, "child = {");
        print_end(printer, "};");
    } else if (syntax->children == CHILDREN_MANY) {
        print_begin(printer, "children = (");
        for (uint32_t child = index + 1; child < node->end; child = nodes[child].end) {
            print_node(printer, species, child, "{");
            print_end_item(printer, nodes[child].end == node->end);
        }
        print_end(printer, ");");
    }
}

void tree_print(struct printer *printer, const struct species *species) {
    print_node(printer, species, 0, "tree = {");
    print_end(printer, "};");
}
