"""Writes features in each of the layouts that are read."""

import h5py
import numpy as np


def save_tensor(content, path):
    import torch

    torch.save(torch.from_numpy(content) if isinstance(content, np.ndarray) else content, path)


def save_hdf5(path, key, array):
    with h5py.File(path, "a") as file:
        file[key] = array


def save_streams(array, rgb, flow):
    for path, part in ((rgb, np.vstack([array[:, :3], array[:1, :3]])), (flow, array[:, 3:])):
        path.parent.mkdir(exist_ok=True)
        np.save(path, part)


def save_csv(path, array, header):
    np.savetxt(path, array, delimiter=",", header=header, comments="")


LAYOUTS = {
    "v_ prefix, float64": lambda to, v, a: np.save(to / f"v_{v}.npy", a.astype(float)),
    "npz": lambda to, v, a: np.savez_compressed(to / v, feats=a, fps=30),
    "npz, not compressed": lambda to, v, a: np.savez(to / v, fps=30, feats=a),
    "npy, by columns": lambda to, v, a: np.save(to / v, np.asfortranarray(a)),
    "pt": lambda to, v, a: save_tensor(a, to / f"{v}.pt"),
    "csv": lambda to, v, a: save_csv(to / f"{v}.csv", a, "f0,f1,f2,f3,f4,f5"),
    "csv, numbered columns": lambda to, v, a: save_csv(to / f"{v}.csv", a, "0,1,2,3,4,5"),
    "csv, no header": lambda to, v, a: save_csv(to / f"{v}.csv", a, ""),
    "hdf5": lambda to, v, a: save_hdf5(to / "all.h5", v, a),
    "hdf5 groups": lambda to, v, a: save_hdf5(to / "all.hdf5", f"v_{v}/c3d_features", a),
    "stream files": lambda to, v, a: save_streams(a, to / f"{v}_rgb.npy", to / f"{v}_flow.npy"),
    "stream folders": lambda to, v, a: save_streams(a, to / "rgb" / v, to / "flow" / v),
}
