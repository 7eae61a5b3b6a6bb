"""The papers' equations, one sentence and one node at a time, with no code from the library.

Weights are float64 tensors, so TensorFlow's autodiff gives the gradients to compare with.
"""

from typing import NamedTuple

import tensorflow as tf


class Node(NamedTuple):
    h: tf.Tensor
    c: tf.Tensor
    tracked: tf.Tensor | None = None


def join(*vectors):
    return tf.concat([v for v in vectors if v is not None], axis=0)


def times(vector, matrix):
    return tf.linalg.matvec(matrix, vector, transpose_a=True)


def zero(units):
    return Node(tf.zeros(units, tf.float64), tf.zeros(units, tf.float64))


def lstm(cell, inputs, state):
    i, f, o, g = tf.split(times(join(inputs, state.h), cell.kernel) + cell.bias, 4)
    c = tf.sigmoid(f) * state.c + tf.sigmoid(i) * tf.tanh(g)
    return Node(tf.sigmoid(o) * tf.tanh(c), c)


def compose(cell, left, right, inputs):
    """Equations 1 to 3."""
    gates = times(join(left.h, right.h, inputs), cell.kernel) + cell.bias
    i, f_left, f_right, o, g = tf.split(gates, 5)
    c = tf.sigmoid(f_left) * left.c + tf.sigmoid(f_right) * right.c + tf.sigmoid(i) * tf.tanh(g)
    return Node(tf.sigmoid(o) * tf.tanh(c), c)


def words_of(tree):
    return [tree] if isinstance(tree, int) else words_of(tree[0]) + words_of(tree[1])


def leaves(encoder, trees, training):
    """Projection and batch norm, for the words of each tree."""
    dense, norm = encoder.projection, encoder.norm
    vectors = [tf.gather(encoder.embedding.embeddings.value, words_of(tree)) for tree in trees]
    projected = [v @ dense.kernel + dense.bias for v in vectors]
    mean, variance = norm.moving_mean, norm.moving_variance
    if training:
        mean, variance = tf.nn.moments(tf.concat(projected, axis=0), axes=[0])
    normal = [(p - mean) / tf.sqrt(variance + norm.epsilon) for p in projected]
    return [[Node(*tf.split(row * norm.gamma + norm.beta, 2)) for row in n] for n in normal]


def lowest_layer(encoder, tree, words):
    """Recursion over the tree, with the stack and buffer kept only for the tracker to read."""
    buffer, stack, made = list(words), [], []
    tracker = zero(encoder.tracker_units)

    def track():
        nonlocal tracker
        if not encoder.tracker_units:
            return None
        nothing = zero(encoder.units)
        second, top = ([nothing, nothing] + stack)[-2:]
        seen = join((buffer + [nothing])[0].h, second.h, top.h)
        tracker = lstm(encoder.tracker, seen, tracker)
        return tracker.h

    def visit(node):
        if isinstance(node, int):
            tracked = track()
            stack.append(buffer.pop(0))
        else:
            visit(node[0]), visit(node[1])
            tracked = track()
            stack[-2:] = [compose(encoder.cells[0], stack[-2], stack[-1], tracked)]
        made.append(stack[-1]._replace(tracked=tracked))

    visit(tree)
    return made


def upper_layer(encoder, cell, tree, words, below):
    """Equations 4 to 6."""
    buffer, made = list(words), []

    def visit(node):
        if isinstance(node, int):
            state = buffer.pop(0)
        else:
            left, right = visit(node[0]), visit(node[1])
            under = below[len(made)]
            tracked = under.tracked if encoder.track_all_layers else None
            state = compose(cell, left, right, join(under.h, tracked))
        made.append(state._replace(tracked=below[len(made)].tracked))
        return state

    visit(tree)
    return made


def latent_tree(encoder, tree, words, noise=None):
    """Choi, Yoo and Lee's Gumbel Tree-LSTM. Returns the root's h, and the tree that was chosen."""
    nodes, made = list(words), words_of(tree)
    for step in range(len(words) - 1):
        sides = nodes[:-1], nodes[1:]
        parents = [compose(encoder.cells[0], *pair, None) for pair in zip(*sides, strict=True)]
        scores = tf.stack([tf.reduce_sum(encoder.query * parent.h) for parent in parents])
        soft = tf.nn.softmax(scores if noise is None else scores + noise[step, : len(parents)])
        best = int(tf.argmax(soft))
        choice = soft + tf.stop_gradient(tf.one_hot(best, len(parents), dtype=soft.dtype) - soft)
        nodes = []
        for n, three in enumerate(zip(sides[0], parents, sides[1], strict=True)):
            shares = tf.reduce_sum(choice[n + 1 :]), choice[n], tf.reduce_sum(choice[:n])
            both = sum(s * join(x.h, x.c) for s, x in zip(shares, three, strict=True))
            nodes.append(Node(*tf.split(both, 2)))
        made[best : best + 2] = [tuple(made[best : best + 2])]
    return nodes[0].h, made[0]


def tree_encoder(encoder, trees, training):
    """For each tree, the top layer's h of its nodes in post-order."""
    results = []
    for tree, words in zip(trees, leaves(encoder, trees, training), strict=True):
        nodes = lowest_layer(encoder, tree, words)
        for cell in encoder.cells[1:]:
            nodes = upper_layer(encoder, cell, tree, words, nodes)
        results.append(tf.stack([node.h for node in nodes]))
    return results


def sequence_encoder(encoder, words, initial):
    """The top layer's h at each word, from one initial state for each layer."""
    inputs = list(tf.gather(encoder.embedding.embeddings.value, words))
    for cell, state in zip(encoder.cells, initial, strict=True):
        inputs = [(state := lstm(cell, vector, state)).h for vector in inputs]
    return tf.stack(inputs)


def look(layer, premise, query):
    """Equations 7 and 8, or 10 and 11, given the bracket that is added to each column."""
    bias = layer.key_bias if layer.aligned_start else 0
    match = tf.tanh(premise @ layer.key_kernel + query + bias)
    alpha = tf.nn.softmax(tf.linalg.matvec(match, layer.scorer[0]))
    return times(alpha, premise), alpha


def linear_attention(layer, premise, hypothesis, tree):
    state, alphas = zero(layer.units), []
    for h in hypothesis:
        query = times(h, layer.query_kernel) + times(state.h, layer.state_kernel)
        attended, alpha = look(layer, premise, query)
        state = lstm(layer.cell, join(h, attended), state)
        alphas.append(alpha)
    return state.h, tf.stack(alphas)


def tree_attention(layer, premise, hypothesis, tree):
    alphas = []
    w_left, w_right = tf.split(layer.state_kernel, 2)

    def visit(node):
        is_word = isinstance(node, int)
        left, right = [zero(layer.units)] * 2 if is_word else (visit(node[0]), visit(node[1]))
        h = hypothesis[len(alphas)]
        query = times(h, layer.query_kernel) + times(left.h, w_left) + times(right.h, w_right)
        attended, alpha = look(layer, premise, query)
        alphas.append(alpha)
        return compose(layer.cell, left, right, join(attended, h))

    return visit(tree).h, tf.stack(alphas)


def final_attention(layer, premise, hypothesis, tree):
    """de Lichy, section 2.2."""
    attended, alpha = look(layer, premise, times(hypothesis[-1], layer.query_kernel))
    w_r, w_x = tf.split(layer.output_kernel, [premise.shape[1], -1])
    return tf.tanh(times(attended, w_r) + times(hypothesis[-1], w_x)), alpha[None]


def up_the_tree(cell, tree, word_state, inputs=lambda number: None):
    """The nodes in post-order. `word_state` and `inputs` take a node's number in that order."""
    made = []

    def visit(node):
        if isinstance(node, int):
            made.append(word_state(len(made)))
        else:
            left, right = visit(node[0]), visit(node[1])
            made.append(compose(cell, left, right, inputs(len(made))))
        return made[-1]

    visit(tree)
    return tf.stack([node.h for node in made])


def context_encoder(encoder, tree):
    """A BiLSTM's states as the leaves of a TreeLSTM."""
    vectors = list(tf.gather(encoder.embedding.embeddings.value, words_of(tree)))

    def read(cell, vectors):
        state = zero(cell.units)
        return [state := lstm(cell, vector, state) for vector in vectors]

    forward, backward = encoder.readers
    both = zip(read(forward, vectors), read(backward, vectors[::-1])[::-1], strict=True)
    words = iter([Node(join(a.h, b.h), join(a.c, b.c)) for a, b in both])
    return up_the_tree(encoder.cell, tree, lambda _: next(words))


def compare_with(layer, tree, own, other):
    """One side of Chen et al. (2017): align, compare, compose and pool."""
    alphas = [tf.nn.softmax(tf.linalg.matvec(other, state)) for state in own]
    compared = []
    for state, alpha in zip(own, alphas, strict=True):
        found = times(alpha, other)
        features = join(state, found, state - found, state * found)
        compared.append(tf.nn.relu(times(features, layer.compare.kernel) + layer.compare.bias))

    def word_state(number):
        gates = times(compared[number], layer.word_gates.kernel) + layer.word_gates.bias
        i, o, g = tf.split(gates, 3)
        c = tf.sigmoid(i) * tf.tanh(g)
        return Node(tf.sigmoid(o) * tf.tanh(c), c)

    states = up_the_tree(layer.cell, tree, word_state, compared.__getitem__)
    return join(tf.reduce_max(states, 0), tf.reduce_mean(states, 0), states[-1]), tf.stack(alphas)


def tree_align(encoder, comparison, premise, hypothesis):
    """A pair's features, and the weights of its hypothesis over its premise."""
    first, second = context_encoder(encoder, premise), context_encoder(encoder, hypothesis)
    of_premise, _ = compare_with(comparison, premise, first, second)
    of_hypothesis, alphas = compare_with(comparison, hypothesis, second, first)
    return join(of_premise, of_hypothesis), alphas
