"""The best gap between rows for each jump and kink of a formula.

The place of a jump has no useful derivative, and a kink has a small minimum in many gaps. So a descent is kept
within its gap, and other gaps are ranked in three ways, of which the best few are then tried in earnest:

- A row that crosses a jump changes the error by a known amount, so a running sum ranks every gap of the table.
- Where a jump has several parameters, as in a square wave, the same sum runs along each nearby wall.
- The nearest gaps get one Gauss–Newton step each, with nearby rows computed afresh and the rest linearised.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from leastwise.fitting.formula.structure import has_root
from leastwise.fitting.losses.noise import weigh
from leastwise.fitting.sample import Array, Mask, Positions
from leastwise.fitting.solvers.local.bounded import Limits
from leastwise.fitting.solvers.local.compiled import stacked
from leastwise.fitting.solvers.local.descent import Descent, Minimum
from leastwise.fitting.solvers.local.problem import Problem
from leastwise.fitting.solvers.local.walls import Boundaries, Walls, gap_ends, smallest

MOST_MOVES = 40
NEAR = 40
"""Crossings on each side whose gaps get a Gauss–Newton step."""
FINE = 8
"""So many of those gaps on each side are tried at three places."""
LINES = 192
"""The number of nearby walls to run along."""
NEARBY = 8192
"""In a scan that stays nearby, the running sums take only so many of the nearest walls."""
GAIN = 2e-8
"""The share of the loss that a move must save."""


class GapScan:
    """Moves a fit's jumps and kinks from gap to gap. The caller silences floating-point warnings."""

    def __init__(self, descent: Descent[Problem], nearby: bool = False) -> None:
        """Set up a scan. It may stay `nearby` if it starts from a fit of much the same rows."""
        self.descent, self.problem, self.sample, self.nearby = descent, descent.problem, descent.sample, nearby
        self.boundaries = Boundaries(self.problem, self.sample.predictors, descent.sizes)
        self.doubt = 0.5 if has_root(self.problem.compiled.steps) else 0.0
        """How far off in χ² a Gauss–Newton step may be. At the foot of a root the slope has no limit."""

    def run(self, point: Array, wanted: float = math.inf) -> Minimum:
        """Return the minimum that moves from gap to gap lead to, with each jump in the middle of its gap.

        The scan gives up once its moves gain too little to bring the loss down to `wanted`.
        """
        best = self._settled(point)
        for _ in range(MOST_MOVES):
            if not best.rounding < best.loss < math.inf:
                break
            limit = best.loss * (1 - GAIN) - best.rounding
            trials = (self._settled(self._moved(best.point, move)) for move in self._moves(best.point))
            if (better := next((trial for trial in trials if trial.loss < limit), None)) is None:
                break
            best, gain = better, best.loss - better.loss
            if best.loss - 8 * gain > wanted:
                break
        return self._centred(best) if best.loss < math.inf else best

    def _settled(self, point: Array) -> Minimum:
        """Descend across kinks but not across jumps, and then within one gap of each."""
        here = self.descent.run(point, steps=0, settle=True)
        if here.loss == math.inf:
            return here
        walls = self.boundaries.walls(here.point).nearest()
        jumping = self.boundaries.jumps(here.point, walls) != 0
        if not np.isin(walls.switches, walls.switches[jumping]).all():
            here = self._confined(here.point, walls.take(jumping), 15, GAIN / 2)
            walls = self.boundaries.walls(here.point).nearest()
        found = self._confined(here.point, walls, 60, 1e-14)
        return replace(found, adrift=found.adrift | here.adrift)

    def _confined(self, point: Array, walls: Walls, steps: int, tolerance: float) -> Minimum:
        def limits(point: Array) -> Limits:
            near = self.boundaries.walls(point, walls)
            normals = self.problem.padded(near.normals / self.descent.sizes)
            # A step stops just short of a wall, which may be slightly curved.
            return normals, 0.9999 * np.maximum(near.room - 2 * near.rounding, 0)

        return self.descent.run(point, steps, tolerance, walls=limits if len(walls.rows) else None)

    def _moved(self, point: Array, move: Array) -> Array:
        """Return the point after a move, or after each of several, in units of the coordinates' sizes."""
        return point + self.problem.padded(move * self.descent.sizes)

    def _allowed(self, point: Array, moves: Array) -> Mask:
        points = self._moved(point, moves)
        return np.asarray(((points >= self.problem.low) & (points <= self.problem.high)).all(axis=1))

    def _moves(self, point: Array) -> Iterator[Array]:
        """Yield the moves that promise a lower loss."""
        walls = self.boundaries.walls(point)
        nearest = walls.nearest()
        ways, gauges = nearest.directions()
        jumping = np.isin(walls.switches, nearest.switches[self.boundaries.jumps(point, nearest) != 0])
        if jumping.any():
            ranked = walls.take(jumping)
            ranked = ranked.take(smallest(ranked.room, NEARBY)) if self.nearby else ranked
            yield from self._moves_of_jumps(point, ranked, ways)
        block = self._block(point)
        estimates = [self._near_gaps(point, walls, block, *way) for way in zip(ways, gauges, strict=True)]
        promising = sorted((estimate for found in estimates for estimate in found), key=lambda estimate: estimate[0])
        yield from (move for _, move in promising[: 4 if self.descent.loss.quadratic else 12])

    def _moves_of_jumps(self, point: Array, walls: Walls, ways: Array) -> Iterator[Array]:
        misses = self.problem.errors(point, self.sample)
        loss, unit = self.descent.loss, np.abs(misses).max()
        unit *= loss.scale(misses / unit)
        before = misses[walls.rows] / unit
        after = before - weigh(self.boundaries.jumps(point, walls), self.sample.sigma, walls.rows) / unit
        costs = loss.penalty(after) - loss.penalty(before)
        walls, costs = walls.take(costs != 0), costs[costs != 0]
        if not (costs < 0).any():
            return
        origin = np.zeros((1, ways.shape[1]))
        found = [self._along(point, walls, costs, origin, way[None]) for way in ways]
        yield from (move for cost, move in sorted(found, key=lambda entry: entry[0])[:2] if cost < 0)

        near = smallest(walls.room, 4 * LINES)
        walls, costs = walls.take(near), costs[near]
        if all(np.ptp(np.abs(walls.normals[walls.switches == s]), axis=0).max() < 1e-9 for s in set(walls.switches)):
            return
        random = np.random.default_rng(len(costs))
        # Half of the lines run beside the walls of rows that would rather be on their other side.
        lines = np.union1d(smallest(walls.room, LINES // 2), smallest(walls.room / (costs < 0), LINES // 2))
        normals, spread = walls.normals[lines], np.linalg.pinv(walls.normals)
        for share in (0.2, 0.01) * (1 if np.linalg.matrix_rank(spread) < 3 else 3):
            clearance = 64 * walls.rounding[lines] + share * walls.room.max() / len(costs)
            beside = walls.room[lines] + np.where(costs[lines] < 0, clearance, -clearance)
            # Each line keeps its own wall in place, and turns about it.
            ways = random.standard_normal((len(lines), len(costs))) @ spread.T
            across = normals @ spread @ spread.T
            across /= np.vecdot(across, normals)[:, None]
            ways -= across * np.vecdot(ways, normals)[:, None]
            cost, move = self._along(point, walls, costs, -beside[:, None] * across, ways)
            if cost < 0:
                yield move

    def _along(self, point: Array, walls: Walls, costs: Array, origins: Array, ways: Array) -> tuple[float, Array]:
        """Return the lowest sum of the crossed walls' costs on any of some lines, and the move that has it."""
        room, rates = walls.room + origins @ walls.normals.T, ways @ walls.normals.T
        moving = np.abs(rates) > 1e-9 * np.abs(ways).max(axis=1, keepdims=True)
        crossings = np.where(moving, -room / rates, np.inf)
        order = np.argsort(crossings, axis=1, kind="stable")
        crossings = np.take_along_axis(crossings, order, axis=1)
        changes = np.take_along_axis(np.where(moving, -np.sign(rates) * costs, 0), order, axis=1)
        totals = (np.where(moving, rates > 0, room < 0) @ costs)[:, None] + np.cumsum(changes, axis=1)[:, :-1]
        moves = origins[:, None] + ((crossings[:, 1:] + crossings[:, :-1]) / 2)[:, :, None] * ways[:, None]
        gaps = np.diff(crossings)
        usable = (totals < -1e-9 * np.abs(costs).max()) & (gaps > 1e-12 * np.abs(crossings[:, 1:])) & (gaps < np.inf)
        totals, moves = totals[usable], moves[usable]
        totals = np.where(self._allowed(point, moves), totals, 0)
        return (totals.min(), moves[totals.argmin()]) if len(totals) else (0.0, ways[0])

    def _block(self, point: Array) -> Array:
        """Return the weighted derivatives at every row, and last the residuals."""
        block = self.problem.linearised(point, self.sample.predictors)
        block[-1] = self.sample.y - block[-1]
        return weigh(block, self.sample.sigma)

    def _near_gaps(
        self, point: Array, walls: Walls, block: Array, way: Array, gauge: Array
    ) -> list[tuple[float, Array]]:
        """Return the nearby gaps along `way` that promise most: each one's sum of squares, and the move to it."""
        crossings = walls.crossings(way)
        sides = [np.sort(side[smallest(side, 2 * NEAR)]) for side in _sides(crossings)]
        behind, ahead = (side[-1] if len(side) else 0.0 for side in sides)
        rows = np.unique(walls.rows[(crossings >= -behind) & (crossings <= ahead)])
        # Tied rows cross together, so the far end of the last gap may be many rows away.
        ends = [
            np.append(np.unique(near[:NEAR]), side[side > near[:NEAR].max(initial=0)].min(initial=np.inf))
            for near, side in zip(sides, _sides(crossings), strict=True)
        ]
        edges = np.concatenate([-ends[0][::-1], ends[1]])
        edges = edges[np.isfinite(edges)]
        if len(edges) < 2:
            return []
        home = np.searchsorted(edges, 0)
        fine = edges[max(home - FINE, 0) : home + FINE]
        cuts = np.unique(np.concatenate([edges, *(fine[:-1] + share * np.diff(fine) for share in (0.15, 0.85))]))
        middles, halves = (cuts[1:] + cuts[:-1]) / 2, np.diff(cuts) / 2
        moves = middles[:, None] * way
        squares = self._after_one_step(point, block, rows, moves, gauge, halves)
        gaps = np.searchsorted(edges, middles)
        # Other losses have no such estimate, so they try the best gaps by least squares and both neighbours.
        exact = self.descent.loss.quadratic
        limit = block[-1] @ block[-1] * (1 - 4 * GAIN + self.doubt / block.shape[1]) if exact else np.inf
        order = np.argsort(squares, kind="stable")
        order = order[((squares < limit) & self._allowed(point, moves) & (gaps != home))[order]]
        order = order[np.sort(np.unique(gaps[order], return_index=True)[1])]
        chosen = [*order[:2], *(() if exact else order[2:][np.abs(gaps[order[2:]] - home) == 1])]
        return [(squares[j], moves[j]) for j in chosen]

    def _after_one_step(
        self, point: Array, block: Array, rows: Positions, moves: Array, gauge: Array, halves: Array
    ) -> Array:
        """Return the sum of squares after each move and a Gauss–Newton step that changes `gauge` by `halves` at most.

        The `rows` are computed afresh, and the others are taken from the `block` of `point`.
        """
        far, points = block.copy(), self._moved(point, moves)
        far[:, rows] = 0
        shifts = np.tile(np.eye(len(block)), (len(moves), 1, 1))
        shifts[:, -1, :-1] = point - points
        values = self.problem.values(points.T[:, :, None]) | self.boundaries.at(rows)
        outputs = self.problem.compiled.linearisation.run(values, limits=True)
        near = stacked(outputs, len(moves), len(rows)).swapaxes(0, 1)
        near[:, -1] = self.sample.y[rows] - near[:, -1]
        near = weigh(near, self.sample.sigma, rows)
        grams = shifts @ (far @ far.T) @ shifts.mT + near @ near.mT
        lost = ~np.isfinite(grams).all(axis=(1, 2))
        grams[lost] = 0
        lengths = np.sqrt(grams.diagonal(0, 1, 2)[:, :-1])
        units = np.where(lengths > 0, 1 / lengths, 0)
        system = grams[:, :-1, :-1] * units[:, :, None] * units[:, None] + 1e-13 * np.eye(len(point))
        pulls = grams[:, -1, :-1] * units
        gauges = self.problem.padded(gauge / self.descent.sizes) * units
        steps, answers = np.linalg.solve(system, np.stack([pulls, gauges], axis=2)).transpose(2, 0, 1)
        excess = np.maximum(np.abs(np.vecdot(gauges, steps)) - halves, 0)
        squares = grams[:, -1, -1] - np.vecdot(pulls, steps) + excess**2 / (np.vecdot(gauges, answers) + 1e-300)
        return np.where(lost, np.inf, squares)

    def _centred(self, minimum: Minimum) -> Minimum:
        """Return the same fit with each jump as far from the rows on either side as it can be."""
        walls, best = self.boundaries.beside_jumps(minimum.point), minimum
        ways = walls.directions()[0]
        for way in [*ways] * (1 if np.count_nonzero(ways) == len(ways) else 2):
            reach = np.sort(np.array([self.problem.low, self.problem.high]) - best.point, axis=0)
            bounds = (reach[:, self.problem.split :] / (way * self.descent.sizes)).ravel()
            middle = sum(gap_ends(np.append(self.boundaries.walls(best.point, walls).crossings(way), bounds))) / 2
            if math.isfinite(middle):
                moved = self.descent.run(self._moved(best.point, middle * way), steps=0, settle=True)
                if moved.loss <= minimum.loss * (1 + 1e-12) + 10 * minimum.rounding:
                    best = replace(moved, converged=minimum.converged, adrift=minimum.adrift)
        return best


def _sides(crossings: Array) -> tuple[Array, Array]:
    """Return the distances of the crossings behind, and of those ahead."""
    crossings = crossings[np.isfinite(crossings)]
    return -crossings[crossings < 0], crossings[crossings > 0]
