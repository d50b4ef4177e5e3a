"""Binary glTF 2.0: one skinned mesh with a primitive for each part, named morph targets, and the maps."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lifemask.avatar.head import Head
from lifemask.avatar.materials import encode_maps
from lifemask.avatar.writers.container import Container
from lifemask.avatar.writers.glb.materials import add_materials
from lifemask.avatar.writers.glb.mesh import add_mesh
from lifemask.avatar.writers.glb.skin import add_skin


def encode(head: Head, path: Path) -> dict[Path, bytes]:
    file, own = Container(), head.model.own
    with ThreadPoolExecutor(1) as helper:  # the maps and the mesh hardly depend on each other
        _ = head.vertices
        rigged = helper.submit(lambda: (head.shape_keys, head.skeleton))
        jpegs = helper.submit(encode_maps, head.maps)
        rigged.result()
        mesh = add_mesh(file, head)
    add_materials(file, head.topology.part_names, jpegs.result())
    skin, root = add_skin(file, head.skeleton)
    # Beside the bones, not below them: a skinned mesh ignores its parents.
    node = file.add("nodes", name="Head", mesh=mesh, skin=skin)
    asset = {"version": "2.0", "generator": "Lifemask"} | ({"copyright": own.terms} if own else {})
    return {path: file.encode(asset=asset, scene=file.add("scenes", nodes=[root, node]))}
