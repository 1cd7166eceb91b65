struct Params { x: u32, birth: f32, death: f32, p: u32, binding: f32, parting: f32 }
struct Flask { x: u32, p: u32, p2: u32 }

fn fill(flask: ptr<function, Flask>) { *flask = Flask(params.x, params.p, 0u); }

// Gillespie's direct method, for one unit of time. Waits have no memory, so the one that runs
// past the end of the tick can be thrown away.
fn react(flask: ptr<function, Flask>) {
    var time = 0.0;
    loop {
        let x = f32(flask.x);
        let p = f32(flask.p);
        let rates = array(params.birth * x, params.death * x, params.binding * p * max(p - 1.0, 0.0) / 2.0, params.parting * f32(flask.p2));
        let total = rates[0] + rates[1] + rates[2] + rates[3];
        if total == 0.0 { return; }
        time += rand_exponential(total);
        if time >= 1.0 { return; }
        switch rand_categorical_4(rates) {
            case 0u: { flask.x++; }
            case 1u: { flask.x--; }
            case 2u: { flask.p -= 2u; flask.p2++; }
            default: { flask.p += 2u; flask.p2--; }
        }
    }
}
