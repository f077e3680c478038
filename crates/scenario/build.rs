fn main() {
    // These folders are compiled in, and a new file in them must trigger a rebuild.
    println!("cargo::rerun-if-changed=../../presets");
    println!("cargo::rerun-if-changed=../../tests/scenarios");
}
