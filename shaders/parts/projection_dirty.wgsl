// What a viewer or a peer is shown. It changes only with the look, so a dirty channel on it carries
// nothing of an entity that looks as it did.
struct GenesisProjectionState { look: u32, generation: u32 }
struct Appearance { look: u32 }

fn projection_dirty(shown: ptr<function, GenesisProjectionState>, appearance: Appearance) {
    shown.generation += u32(shown.look != appearance.look);
    shown.look = appearance.look;
}
