struct Params { size: u32, density: f32 }
struct Plot { state: u32 }

const BARE = 0u;
const TREE = 1u;
const BURNING = 2u;
const BURNT = 3u;

fn plant(plot: ptr<function, Plot>) {
    if rand() < params.density { plot.state = select(TREE, BURNING, cell().x == 0); }
}

fn burns(offset: vec2i) -> bool { return Plot_at(cell() + offset).state == BURNING; }

fn spread(plot: ptr<function, Plot>) {
    let is_exposed = burns(vec2(-1, 0)) | burns(vec2(1, 0)) | burns(vec2(0, -1)) | burns(vec2(0, 1));
    if plot.state == BURNING || (plot.state == TREE && is_exposed) { plot.state++; }
}

fn watch() {
    if metric_burning() == 0u { stop(); }
}
