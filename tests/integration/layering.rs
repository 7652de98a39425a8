//! Checks the direction of the dependencies between crates.
//!
//! The rules cover normal dependencies, including optional and transitive ones.

use std::collections::BTreeSet;

use cargo_metadata::{Dependency, DependencyKind, MetadataCommand, Package, camino::Utf8Path};
use tenure_tests::run_process;

/// The dialects that the passes emit, which every build links.
const EMITTED_DIALECTS: [&str; 5] = ["arith", "bufferization", "func", "memref", "scf"];
/// The Python binding is a separate workspace.
const MANIFESTS: [&str; 2] = ["Cargo.toml", "bindings/python/Cargo.toml"];
const FACADE: &str = "tenure";

/// The role of a crate, which its directory determines.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
enum Layer<'a> {
    Ir,
    Interfaces,
    Passes,
    Dialect(&'a str),
    Model(&'a str),
    Facade,
    Binding(&'a str),
    Testing,
}

impl<'a> Layer<'a> {
    fn from_package(package: &'a Package) -> Self {
        let path = package.manifest_path.strip_prefix(get_root_directory()).unwrap();
        match path.iter().collect::<Vec<_>>()[..] {
            ["core", "ir", _] => Self::Ir,
            ["core", "interfaces", _] => Self::Interfaces,
            ["core", "passes", _] => Self::Passes,
            ["dialects", name, _] => Self::Dialect(name),
            ["models", name, _] => Self::Model(name),
            ["driver", _] => Self::Facade,
            ["bindings", name, _] => Self::Binding(name),
            ["tests", ..] => Self::Testing,
            _ => panic!("{path} belongs to no layer"),
        }
    }

    fn may_depend_on(self, other: Layer) -> bool {
        use Layer::*;
        match (self, other) {
            (Testing, _) | (_, Ir) => true,
            (Facade | Binding(_), other) => !matches!(other, Testing | Binding(_)),
            (Dialect(_), Dialect(name)) => name != "bufferization",
            (Model("tensor" | "arith"), Dialect("linalg")) => false,
            (Model(_), Interfaces | Dialect(_)) | (Passes, Interfaces) => true,
            (Passes, Dialect(name)) => EMITTED_DIALECTS.contains(&name),
            _ => false,
        }
    }
}

fn get_root_directory() -> &'static Utf8Path {
    Utf8Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn list_normal_dependencies(package: &Package) -> impl Iterator<Item = &Dependency> {
    package.dependencies.iter().filter(|dependency| dependency.kind == DependencyKind::Normal)
}

struct Project {
    packages: Vec<Package>,
}

impl Project {
    fn load() -> Self {
        let mut packages = Vec::new();
        for manifest in MANIFESTS {
            let mut command = MetadataCommand::new()
                .manifest_path(get_root_directory().join(manifest))
                .no_deps()
                .cargo_command();
            let outcome = run_process(&mut command, "").unwrap();
            assert!(outcome.succeeded, "{}", outcome.errors);
            packages.extend(MetadataCommand::parse(outcome.output).unwrap().packages);
        }
        Self { packages }
    }

    fn find_package(&self, name: &str) -> Option<&Package> {
        self.packages.iter().find(|package| package.name == name)
    }

    /// Returns the layers of the crates `names` and of their transitive dependencies.
    fn collect_layers<'a>(&'a self, mut names: Vec<&'a str>) -> BTreeSet<Layer<'a>> {
        let mut visited = BTreeSet::new();
        let mut layers = BTreeSet::new();
        while let Some(name) = names.pop() {
            if let Some(package) = self.find_package(name)
                && visited.insert(name)
            {
                layers.insert(Layer::from_package(package));
                names.extend(list_normal_dependencies(package).map(|dependency| dependency.name.as_str()));
            }
        }
        layers
    }

    /// Returns the layers in a build of the facade with only `feature`.
    fn collect_linked_layers(&self, feature: &str) -> BTreeSet<Layer<'_>> {
        let facade = self.find_package(FACADE).unwrap();
        let required = list_normal_dependencies(facade).filter(|dependency| !dependency.optional);
        let mut names: Vec<&str> = required.map(|dependency| dependency.name.as_str()).collect();
        let mut worklist = vec![feature];
        while let Some(feature) = worklist.pop() {
            for entry in facade.features.get(feature).unwrap_or_else(|| panic!("unknown feature '{feature}'"))
            {
                match entry.strip_prefix("dep:") {
                    Some(name) => names.push(name),
                    None => worklist.push(entry),
                }
            }
        }
        self.collect_layers(names)
    }
}

#[test]
fn dependencies_follow_the_layers() {
    let project = Project::load();
    for package in &project.packages {
        let layer = Layer::from_package(package);
        let names = list_normal_dependencies(package).map(|dependency| dependency.name.as_str());
        for used in project.collect_layers(names.collect()) {
            assert!(layer.may_depend_on(used), "{} must not depend on {used:?}", package.name);
        }
    }
}

#[test]
fn bindings_depend_directly_on_the_facade_only() {
    let project = Project::load();
    for package in &project.packages {
        if let Layer::Binding(name) = Layer::from_package(package) {
            let names = list_normal_dependencies(package).map(|dependency| dependency.name.as_str());
            let internal: Vec<&str> = names.filter(|name| project.find_package(name).is_some()).collect();
            assert_eq!(internal, [FACADE], "the dependencies of the binding '{name}'");
        }
    }
}

#[test]
fn each_dialect_has_a_feature_that_links_its_models() {
    let project = Project::load();
    for layer in project.packages.iter().map(Layer::from_package) {
        if let Layer::Dialect(name) | Layer::Model(name) = layer {
            for feature in [name, "default"] {
                assert!(
                    project.collect_linked_layers(feature).contains(&layer),
                    "'{feature}' does not link {layer:?}"
                );
            }
        }
    }
}

#[test]
fn tensor_feature_links_no_large_dialect() {
    let project = Project::load();
    let linked = project.collect_linked_layers("tensor");
    for name in ["affine", "gpu", "linalg", "ml-program", "shape", "sparse-tensor", "vector"] {
        assert!(!linked.contains(&Layer::Dialect(name)), "'tensor' links {name}");
    }
}

#[test]
fn model_crates_have_a_default_feature_for_each_implemented_interface() {
    for package in &Project::load().packages {
        if !matches!(Layer::from_package(package), Layer::Model(_)) {
            continue;
        }
        let default_features = package.features.get("default").cloned().unwrap_or_default();
        for feature in ["bufferize", "deallocation", "view-flow", "allocation"] {
            let module = package.manifest_path.with_file_name("src").join(feature.replace('-', "_"));
            let is_implemented = module.is_dir() || module.with_extension("rs").is_file();
            let is_default = default_features.iter().any(|name| name == feature);
            assert_eq!(is_default, is_implemented, "feature '{feature}' of {}", package.name);
        }
    }
}
