"""The hidden cases catch every mechanical change to the reference that alters its behaviour."""

import ast
import copy

import pytest

import kit
from linreg_kit.course.folder import open_course
from linreg_kit.course.suite import load_suite

QUESTIONS = [*kit.POINTS, "rmse", "mae", "adjusted_r2"]
# The reference rebinds `w` at each step and never writes into it, so these copies cannot show.
EQUIVALENT = {"gradient_descent": ["w.copy() -> w", "w.copy() -> w"]}
# Dropping `float` leaves a NumPy scalar, which the rules accept, so it is not a mutation.
HARMLESS_WRAPPERS = {"float"}
OPERATORS = [ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.MatMult]


def replacements(node):
    match node:
        case ast.BinOp(left, op, right):
            yield from (
                ast.BinOp(left, other(), right) for other in OPERATORS if other is not type(op)
            )
            yield from (left, right)
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value) | float(value)):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Slice(lower):
            yield from (ast.Slice(), ast.Slice(upper=ast.UnaryOp(ast.USub(), lower)))
        case ast.Attribute(value, "T") | ast.Call(ast.Attribute(value, "copy" | "sum")):
            yield value
        case ast.Call(function, [only]) if ast.unparse(function) not in HARMLESS_WRAPPERS:
            yield only
        case ast.Call(function, [first, second, *rest]):
            yield ast.Call(function, [second, first, *rest], [])
        case ast.If(test, body):
            yield from (
                ast.If(ast.UnaryOp(ast.Not(), test), body, []),
                ast.If(ast.Constant(1), body, []),
            )
    if isinstance(node, (ast.Assign, ast.Return, ast.If, ast.For)):
        yield ast.Pass()


def mutants(name):
    tree = ast.parse(kit.COURSE.reference.function(name))
    for position, node in enumerate(ast.walk(tree)):
        for replacement in replacements(node):
            mutant = copy.deepcopy(tree)
            target = list(ast.walk(mutant))[position]

            class Swap(ast.NodeTransformer):
                def visit(self, node, target=target, replacement=replacement):
                    return replacement if node is target else self.generic_visit(node)

            source = ast.unparse(ast.fix_missing_locations(Swap().visit(mutant)))
            yield f"{ast.unparse(node)} -> {ast.unparse(replacement)}", source


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_only_equivalent_mutants_survive(course):
    course.configure(questions=dict.fromkeys(QUESTIONS, 1))
    survivors, count = {}, 0
    for file in load_suite(open_course(course.root)):
        for change, source in mutants(file.name):
            env = {}
            exec(kit.COURSE.reference.source + source, env)
            count += 1
            if not any(case.failure(env) for case in file.cases if case.hidden):
                survivors.setdefault(file.name, []).append(change)
    assert count > 200
    assert survivors == EQUIVALENT
