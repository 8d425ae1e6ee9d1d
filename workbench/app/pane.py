"""One view's tiles: which are wanted, which have arrived, and what stands in for the rest."""

from collections import OrderedDict
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial

from workbench.app.events import Event
from workbench.app.inference import Inference
from workbench.app.session import Session
from workbench.app.stem_colours import StemColours
from workbench.app.viewport import Viewport
from workbench.app.waveforms import Waveforms
from workbench.core.plots import Trace
from workbench.engine.cache import Cache
from workbench.engine.engine import CACHE_BYTES
from workbench.engine.jobs import Job, JobQueue
from workbench.engine.rendition import Rendition
from workbench.project.steps import MIXTURE
from workbench.spectrograms.axes import FrequencyAxis
from workbench.spectrograms.settings import View
from workbench.spectrograms.tiles import Lane, Tile, TileGrid, TileRenderer

_SPARE_TILES = 20
_TILE_GRACE_S = 0.15
_MAX_TRACED_S = 900


class Pane:
    def __init__(
        self,
        side: int,
        session: Session,
        viewport: Viewport,
        waveforms: Waveforms,
        colours: StemColours,
        inference: Inference,
        jobs: JobQueue,
        cache: Cache,
    ) -> None:
        self.renderer: TileRenderer | None = None
        self.arrived: Event[[Tile]] = Event()
        self._side, self._viewport, self._waveforms, self._colours = side, viewport, waveforms, colours
        self._inference, self._jobs, self._cache = inference, jobs, cache
        self._wanted: list[Hashable] = []
        self._tiles: OrderedDict[Hashable, Tile] = OrderedDict()
        self._backdrop: list[Tile] = []
        """The last complete picture of the whole file, which shows at once wherever the view goes."""
        session.opened.connect(lambda _: self.forget())

    @property
    def view(self) -> View:
        return self._viewport.view_on(self._side)

    @property
    def whole_axis(self) -> FrequencyAxis:
        return FrequencyAxis.of(self.view, self.rate)

    @property
    def axis(self) -> FrequencyAxis:
        return FrequencyAxis.of(self.view, self.rate, self._viewport.band)

    @property
    def rate(self) -> int:
        return self._viewport.rate

    @property
    def complete(self) -> bool:
        return self.renderer is not None and all(key in self._tiles for key in self._wanted)

    def forget(self) -> None:
        self.renderer, self._wanted, self._backdrop = None, [], []
        self._tiles.clear()
        self._jobs.replace([], self)

    def request(self, rendition: Rendition, width: float, heights: dict[str, int]) -> None:
        """Ask for what is missing of a picture with this many device pixels, and heights by lane address."""
        self.renderer = renderer = self._renderer(rendition, width, heights)
        grid = renderer.grid
        indices = grid.indices(self._viewport.start, self._viewport.stop)
        self._wanted = [(renderer.key, index) for index in indices]
        mixture_alone = replace(renderer, lanes=renderer.lanes[:1], by_stem=False, traced=())
        sketches, tiles, mixture_tiles = [], [], []
        for index in indices:
            if (renderer.key, index) in self._tiles:
                continue
            if self._inference.is_ready(*grid.span(index)):
                tiles.append(self._tile_job(renderer, index))
                if renderer.deserves_sketch(index) and not self._shows_content_at(renderer, sum(grid.span(index)) / 2):
                    sketch = partial(renderer.sketch, index)
                    sketches.append(Job(sketch, self._receive, key=(renderer.key, index, "sketch"), grace_s=0))
            elif (mixture_alone.key, index) not in self._tiles:
                # Where a model has yet to run, the mixture is drawn alone, so that no thread here waits for it.
                mixture_tiles.append(self._tile_job(mixture_alone, index))
        self._jobs.replace(sketches + tiles + mixture_tiles, self)

    def tiles(self) -> Iterator[Tile]:
        """Yield the best first: the wanted tiles, and then outdated ones from the newest back."""
        yield from (self._tiles[key] for key in self._wanted if key in self._tiles)
        if not self.complete:
            yield from reversed(self._tiles.values())
            yield from self._backdrop

    def traces(self) -> list[list[Trace]]:
        """Return the pieces that have arrived of each step's trace, in order."""
        tiles = [self._tiles[key] for key in self._wanted if key in self._tiles]
        count = max((len(tile.traces) for tile in tiles), default=0)
        return [[tile.traces[index] for tile in tiles if index < len(tile.traces)] for index in range(count)]

    def _renderer(self, rendition: Rendition, width: float, heights: dict[str, int]) -> TileRenderer:
        view, span, shows_mixture = self.view, self._viewport.span, heights[MIXTURE] > 0
        by_stem = self._viewport.by_stem and bool(rendition.lanes) and shows_mixture and view.quantity != "phase"
        lanes = [
            Lane(a, rendition.signals[a], height, view.colour_map if a == MIXTURE else self._colours.of(a))
            for a, height in heights.items()
            if height or by_stem or a == MIXTURE
        ]
        nodes = [(state.node, len(state.stems + state.extras)) for state in rendition.steps.values() if state.node]
        stem_bytes = 4 * span * sum(node.layout.channels * outputs for node, outputs in nodes)
        traceable = shows_mixture and span <= _MAX_TRACED_S * self.rate
        traced = rendition.tracers() if traceable else []
        grid, levels = TileGrid.fitting(view, span / width), self._waveforms.levels(view)
        return TileRenderer(lanes, view, self.axis, grid, levels, by_stem, traced, stem_bytes < CACHE_BYTES)

    def _tile_job(self, renderer: TileRenderer, index: int) -> Job:
        work = partial(renderer.tile, index, self._cache)
        return Job(work, self._receive, key=(renderer.key, index), grace_s=_TILE_GRACE_S)

    def _shows_content_at(self, renderer: TileRenderer, sample: float) -> bool:
        return any(
            tile.start <= sample < tile.stop
            and all(tile.shows(lane.address, renderer.content(lane)) for lane in renderer.lanes if lane.height)
            for tile in (*self._tiles.values(), *self._backdrop)
        )

    def _receive(self, tile: Tile) -> None:
        if self.renderer is None or tile.source != self.renderer.lanes[0].signal.key:
            return
        self._tiles[tile.key] = tile
        self._tiles.move_to_end(tile.key)
        wanted = set(self._wanted)
        # While the picture is incomplete, a whole earlier one and its sketches must be able to stand in.
        spare = _SPARE_TILES if self.complete else _SPARE_TILES + 2 * len(wanted)
        for key in [key for key in self._tiles if key not in wanted][:-spare]:
            del self._tiles[key]
        viewport = self._viewport
        if self.complete and viewport.span >= viewport.length and not viewport.band:
            self._backdrop = [self._tiles[key] for key in self._wanted]
        self.arrived.emit(tile)
