/* The names in scope: a hash table whose entries form a stack, so that leaving a block uncovers what it shadowed. */
#include "ptx/parser.h"

#include <stdlib.h>

/* Each instruction's name up to its first dot, as of PTX 9.2. */
static const char opcodes[] =
    "abs activemask add addc alloca and applypriority atom bar barrier bfe bfi bfind bmsk bra brev brkpt brx call "
    "clusterlaunchcontrol clz cnot copysign cos cp createpolicy cvt cvta discard div dp2a dp4a elect ex2 exit fence "
    "fma fns getctarank griddepcontrol isspacep istypep ld ldmatrix ldu lg2 lop3 mad mad24 madc mapa match max "
    "mbarrier membar min mma mov movmatrix mul mul24 multimem nanosleep neg not or pmevent popc prefetch prefetchu "
    "prmt rcp red redux rem ret rsqrt sad selp set setmaxnreg setp shf shfl shl shr sin slct sqrt st stackrestore "
    "stacksave stmatrix sub subc suld suq sured sust szext tanh tcgen05 tensormap testp tex tld4 trap txq vabsdiff "
    "vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax vmax2 vmax4 vmin vmin2 vmin4 vote vset vset2 vset4 "
    "vshl vshr vsub vsub2 vsub4 wgmma wmma xor ";

static const char predefined[] =
    "_ WARP_SZ %tid %ntid %ctaid %nctaid %laneid %warpid %nwarpid %smid %nsmid %gridid %clock %clock64 %clock_hi "
    "%lanemask_eq %lanemask_le %lanemask_lt %lanemask_ge %lanemask_gt %globaltimer %globaltimer_lo %globaltimer_hi "
    "%is_explicit_cluster %clusterid %nclusterid %cluster_ctaid %cluster_nctaid %cluster_ctarank %cluster_nctarank "
    "%total_smem_size %aggr_smem_size %dynamic_smem_size %current_graph_exec ";

/* Numbered families of special registers. */
static const char *const predefined_prefixes[] = {"%pm", "%envreg", "%reserved_smem_offset"};

static size_t bucket_of(const ptx_parser *parser, const char *text, size_t length)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = (hash + (unsigned char)text[i]) * 0x9e3779b97f4a7c15u;
    return (size_t)(hash >> 32) & (parser->bucket_count - 1);
}

/* Ranges and opcodes each have a namespace of their own, so a kernel may be called "add". */
static ptx_name_kind family_of(ptx_name_kind kind)
{
    return kind == PTX_RANGE || kind == PTX_OPCODE ? kind : PTX_VARIABLE;
}

/* Finds the innermost declaration of a name. A range matches only if it includes @p index. */
static ptx_name *find(const ptx_parser *parser, const char *text, size_t length, ptx_name_kind kind, uint64_t index)
{
    for (size_t link = parser->buckets[bucket_of(parser, text, length)]; link;) {
        ptx_name *name = &parser->names[link - 1];
        if (family_of(name->kind) == family_of(kind) && name->token.length == length &&
            memcmp(name->token.text, text, length) == 0 && (index == 0 || index < name->range))
            return name;
        link = name->next_in_bucket;
    }
    return NULL;
}

static bool is_in_this_scope(const ptx_parser *parser, const ptx_name *name)
{
    return name && (size_t)(name - parser->names) >= parser->scope_start;
}

ptx_name *cushim_ptx_declare(ptx_parser *parser, const ptx_token *token, ptx_name_kind kind, bool defines)
{
    ptx_name *earlier = find(parser, token->text, token->length, kind, 0);
    if (is_in_this_scope(parser, earlier)) {
        if (earlier->kind != kind || (earlier->defined && defines)) {
            (void)PTX_FAIL(&parser->lexer, SYNTAX, token->text, "'%.*s' is already defined, on line %zu",
                           PTX_QUOTE(*token), cushim_ptx_line(parser->lexer.start, earlier->token.text));
            return NULL;
        }
        earlier->defined |= defines;
        return earlier;
    }

    ptx_name *names = cushim_code_grow(parser->names, parser->name_count, sizeof *names, parser->lexer.error);
    if (!names)
        return NULL;
    parser->names = names;
    size_t bucket = bucket_of(parser, token->text, token->length);
    names[parser->name_count] = (ptx_name){
        .token = *token, .kind = kind, .defined = defines, .bucket = bucket, .next_in_bucket = parser->buckets[bucket]};
    parser->buckets[bucket] = ++parser->name_count;
    return &names[parser->name_count - 1];
}

bool cushim_ptx_begin_names(ptx_parser *parser, size_t text_size)
{
    for (parser->bucket_count = 256; parser->bucket_count < text_size / 64;)
        parser->bucket_count *= 2;
    parser->buckets = calloc(parser->bucket_count, sizeof *parser->buckets);
    if (!parser->buckets)
        return FAIL_NO_MEMORY(parser->lexer.error);
    for (const char *word = opcodes; *word;) {
        ptx_token token = {PTX_NAME, word, strcspn(word, " ")};
        if (!cushim_ptx_declare(parser, &token, PTX_OPCODE, false))
            return false;
        word += token.length + 1;
    }
    return true;
}

bool cushim_ptx_is_opcode(const ptx_parser *parser, const ptx_token *token)
{
    return find(parser, token->text, token->length, PTX_OPCODE, 0) != NULL;
}

static ptx_name *find_range(const ptx_parser *parser, const ptx_token *token, uint64_t *index)
{
    size_t stem = token->length;
    while (stem > 0 && ptx_is_digit(token->text[stem - 1]))
        stem--;
    *index = 0;
    for (size_t i = stem; i < token->length && *index <= UINT32_MAX; i++)
        *index = *index * 10 + (uint64_t)(token->text[i] - '0');
    return stem < token->length ? find(parser, token->text, stem, PTX_RANGE, *index) : NULL;
}

ptx_name *cushim_ptx_find(const ptx_parser *parser, const ptx_token *token, uint64_t *index)
{
    ptx_name *range = find_range(parser, token, index);
    ptx_name *name = find(parser, token->text, token->length, PTX_VARIABLE, 0);
    if (range && (!name || range > name))
        return range;
    *index = 0;
    return name;
}

static bool is_predefined(const ptx_token *token)
{
    for (size_t i = 0; i < COUNT_OF(predefined_prefixes); i++) {
        if (has_prefix(token->text, token->length, predefined_prefixes[i]))
            return true;
    }
    return cushim_ptx_is_among(token, predefined);
}

bool cushim_ptx_use(ptx_parser *parser, const ptx_token *token)
{
    const ptx_name *name = cushim_ptx_find(parser, token, &(uint64_t){0});
    if (name && name->node && !parser->in_call)
        parser->nodes[name->node - 1].is_pointed_to = true;
    if (name)
        return !name->node || !parser->in_function || cushim_ptx_add_edge(parser, name->node);
    if (is_predefined(token))
        return true;

    ptx_token *pending = cushim_code_grow(parser->pending, parser->pending_count, sizeof *pending, parser->lexer.error);
    if (!pending)
        return false;
    parser->pending = pending;
    pending[parser->pending_count++] = *token;
    return true;
}

ptx_scope cushim_ptx_open_scope(ptx_parser *parser)
{
    ptx_scope scope = {parser->scope_start, parser->pending_count};
    parser->scope_start = parser->name_count;
    return scope;
}

void cushim_ptx_close_scope(ptx_parser *parser, const ptx_scope *scope)
{
    size_t kept = scope->first_pending;
    for (size_t i = kept; i < parser->pending_count; i++) {
        const ptx_name *name = find(parser, parser->pending[i].text, parser->pending[i].length, PTX_LABEL, 0);
        if (!name || name->kind != PTX_LABEL)
            parser->pending[kept++] = parser->pending[i];
    }
    parser->pending_count = kept;

    while (parser->name_count > parser->scope_start) {
        const ptx_name *name = &parser->names[--parser->name_count];
        parser->buckets[name->bucket] = name->next_in_bucket;
    }
    parser->scope_start = scope->outer_start;
}

bool cushim_ptx_check_pending(const ptx_parser *parser)
{
    return parser->pending_count == 0 || PTX_FAIL(&parser->lexer, SYNTAX, parser->pending[0].text,
                                                  "'%.*s' has not been declared", PTX_QUOTE(parser->pending[0]));
}
