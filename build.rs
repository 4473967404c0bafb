fn main() {
    // `yarnlab new` has these built in.
    println!("cargo::rerun-if-changed=scenarios");
}
