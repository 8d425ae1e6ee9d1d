"""One view's tiles: which are wanted, which have arrived, and what stands in for the rest."""

from collections import OrderedDict
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial

from workbench.app.events import Event
from workbench.core.plots import Trace
from workbench.engine.engine import CACHE_BYTES
from workbench.engine.jobs import Job
from workbench.project.steps import MIXTURE
from workbench.spectrograms.axes import FrequencyAxis
from workbench.spectrograms.settings import View
from workbench.spectrograms.tiles import Lane, Tile, TileGrid, TileRenderer
from workbench.ui.workspace import Workspace

_SPARE_TILES = 20
_TILE_GRACE_S = 0.15
_LONGEST_TRACED_S = 900


class Pane:
    def __init__(self, workspace: Workspace, index: int) -> None:
        self.scene: TileRenderer | None = None
        self.arrived: Event[[Tile]] = Event()
        self._workspace, self._index = workspace, index
        self._wanted: list[Hashable] = []
        self._tiles: OrderedDict[Hashable, Tile] = OrderedDict()
        self._backdrop: list[Tile] = []
        """The last complete picture of the whole file, which shows at once wherever the view goes."""

    @property
    def view(self) -> View:
        views = self._workspace.viewport.views
        return views[min(self._index, len(views) - 1)]

    @property
    def whole_axis(self) -> FrequencyAxis:
        return FrequencyAxis.of(self.view, self.rate)

    @property
    def axis(self) -> FrequencyAxis:
        return FrequencyAxis.of(self.view, self.rate, self._workspace.viewport.band)

    @property
    def rate(self) -> int:
        rendition = self._workspace.session.rendition
        return rendition.mixture.rate if rendition else 44_100

    @property
    def complete(self) -> bool:
        return self.scene is not None and all(key in self._tiles for key in self._wanted)

    def forget(self) -> None:
        self.scene, self._wanted, self._backdrop = None, [], []
        self._tiles.clear()
        self._workspace.tiles.replace([], self)

    def request(self, width: float, heights: dict[str, int]) -> None:
        """Ask for what is missing of a picture with this many device pixels, and heights by lane address."""
        workspace, viewport, rendition = self._workspace, self._workspace.viewport, self._workspace.session.rendition
        assert rendition
        view = self.view
        by_stem = viewport.by_stem and bool(rendition.lanes) and heights[MIXTURE] > 0 and view.quantity != "phase"
        lanes = [
            Lane(a, rendition.signals[a], height, view.colour_map if a == MIXTURE else workspace.colours.of(a))
            for a, height in heights.items()
            if height or by_stem or a == MIXTURE
        ]
        nodes = [(state.node, len(state.stems + state.extras)) for state in rendition.steps.values() if state.node]
        stem_bytes = 4 * viewport.span * sum(node.layout.channels * outputs for node, outputs in nodes)
        traceable = heights[MIXTURE] > 0 and viewport.span <= _LONGEST_TRACED_S * self.rate
        traced = [node for node, _ in nodes if traceable and node.separator.provides("trace")]
        grid = TileGrid.fitting(view, viewport.span / width)
        scene = TileRenderer(
            lanes, view, self.axis, grid, workspace.levels(view), by_stem, traced, stem_bytes < CACHE_BYTES
        )
        self.scene, indices = scene, grid.indices(viewport.start, viewport.stop)
        self._wanted = [(scene.key, index) for index in indices]
        missing = [index for index in indices if (scene.key, index) not in self._tiles]
        # Where a model has yet to run, the mixture is drawn alone, so that no thread here waits for it.
        waiting = [index for index in missing if not workspace.inference.is_ready(*grid.span(index))]
        missing = [index for index in missing if index not in waiting]
        alone = replace(scene, lanes=lanes[:1], by_stem=False, traced=())
        due = [(scene, index) for index in missing] + [(alone, i) for i in waiting if (alone.key, i) not in self._tiles]
        sketches = [
            Job(partial(scene.sketch, index), self._receive, key=(scene.key, index, "sketch"), grace_s=0)
            for index in missing
            if scene.deserves_sketch(index) and not self._shows_content_at(scene, sum(grid.span(index)) / 2)
        ]
        cache = workspace.tile_cache
        tiles = [
            Job(partial(shown.tile, index, cache), self._receive, key=(shown.key, index), grace_s=_TILE_GRACE_S)
            for shown, index in due
        ]
        workspace.tiles.replace(sketches + tiles, self)

    def tiles(self) -> Iterator[Tile]:
        """The best first: those wanted, then stand-ins from the newest back."""
        yield from (self._tiles[key] for key in self._wanted if key in self._tiles)
        if not self.complete:
            yield from reversed(self._tiles.values())
            yield from self._backdrop

    def traces(self) -> list[list[Trace]]:
        """For each step that draws one, the pieces that have arrived, in order."""
        tiles = [self._tiles[key] for key in self._wanted if key in self._tiles]
        count = max((len(tile.traces) for tile in tiles), default=0)
        return [[tile.traces[index] for tile in tiles if index < len(tile.traces)] for index in range(count)]

    def _shows_content_at(self, scene: TileRenderer, sample: float) -> bool:
        return any(
            tile.start <= sample < tile.stop
            and all(tile.shows(lane.address, scene.content(lane)) for lane in scene.lanes if lane.height)
            for tile in (*self._tiles.values(), *self._backdrop)
        )

    def _receive(self, tile: Tile) -> None:
        if self.scene is None or tile.source != self.scene.lanes[0].signal.key:
            return
        self._tiles[tile.key] = tile
        self._tiles.move_to_end(tile.key)
        wanted = set(self._wanted)
        # While the picture is incomplete, a whole earlier one and its sketches must be able to stand in.
        spare = _SPARE_TILES + 2 * len(wanted) * (not self.complete)
        for key in [key for key in self._tiles if key not in wanted][:-spare]:
            del self._tiles[key]
        viewport = self._workspace.viewport
        if self.complete and viewport.span >= viewport.length and not viewport.band:
            self._backdrop = [self._tiles[key] for key in self._wanted]
        self.arrived.emit(tile)
