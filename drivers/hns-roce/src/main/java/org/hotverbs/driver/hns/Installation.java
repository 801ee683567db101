package org.hotverbs.driver.hns;

import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.hotverbs.ffi.SharedLibrary;
import org.hotverbs.rdma.RdmaException;

/**
 * Finds the libraries of the Ascend driver and of CANN, by the settings or where they are
 * installed.
 */
record Installation(Function<String, Optional<String>> settings) {
  static final String LITE_SETTING = "hotverbs.hns-roce.library";
  static final String RUNTIME_SETTING = "hotverbs.hns-roce.runtime.library";
  static final String CANN_SETTING = "hotverbs.hns-roce.cann";
  static final String MTU_SETTING = "hotverbs.hns-roce.mtu";

  private static final String DRIVER_FOLDER = "/usr/local/Ascend/driver/lib64/driver";
  private static final String HAL = "libascend_hal.so";

  // These may be off the search path, and rdma_lite binds some of them without naming them.
  private static final List<String> BESIDE_LITE =
      List.of("../common/libc_sec.so", "libascendalog.so", "libunified_dlog.so", HAL);
  private static final List<String> BESIDE_RA =
      List.of("libc_sec.so", "libunified_dlog.so", "librs.so", "libra_peer.so", "libra_hdc.so");

  SharedLibrary lite() {
    return ofDriver(litePaths(), BESIDE_LITE);
  }

  SharedLibrary hal() {
    return ofDriver(
        litePaths().stream()
            .map(lite -> new File(lite).toPath().resolveSibling(HAL).toString())
            .toList(),
        List.of());
  }

  SharedLibrary runtime() {
    return settings
        .apply(RUNTIME_SETTING)
        .map(
            path ->
                load(List.of(path), List.of(), "install CANN's toolkit, or set " + RUNTIME_SETTING))
        .orElseGet(() -> ofCann("libruntime.so", List.of()));
  }

  SharedLibrary acl() {
    return ofCann("libascendcl.so", List.of());
  }

  SharedLibrary ra() {
    return ofCann("libra.so", BESIDE_RA);
  }

  /** Returns the RoCE MTU of the NPU's port, which HCCP does not tell. */
  int mtu() {
    String text = settings.apply(MTU_SETTING).orElse("4096");
    if (!List.of("1024", "2048", "4096").contains(text)) {
      throw new RdmaException(
          RdmaException.Kind.UNAVAILABLE,
          MTU_SETTING + " must be 1024, 2048 or 4096, not '" + text + "'");
    }
    return Integer.parseInt(text);
  }

  private List<String> litePaths() {
    String file = "libascend_rdma_lite.so";
    return settings
        .apply(LITE_SETTING)
        .map(List::of)
        .orElse(List.of(DRIVER_FOLDER + "/" + file, file));
  }

  private static SharedLibrary ofDriver(List<String> paths, List<String> neighbours) {
    return load(paths, neighbours, "install the Ascend driver, or set " + LITE_SETTING);
  }

  private SharedLibrary ofCann(String file, List<String> neighbours) {
    List<String> paths = new ArrayList<>();
    Optional<String> chosen = settings.apply(CANN_SETTING);
    chosen
        .or(() -> Optional.ofNullable(System.getenv("ASCEND_HOME_PATH")))
        .ifPresent(home -> paths.add(home + "/lib64/" + file));
    if (chosen.isEmpty()) {
      paths.add("/usr/local/Ascend/cann/lib64/" + file);
      paths.add("/usr/local/Ascend/ascend-toolkit/latest/lib64/" + file);
      paths.add(file);
    }
    return load(
        paths,
        neighbours,
        "install CANN's toolkit and source its set_env.sh, or set " + CANN_SETTING);
  }

  /** Loads the first path that exists, or else the last, which may be a name on the search path. */
  private static SharedLibrary load(List<String> paths, List<String> neighbours, String fix) {
    List<String> missing =
        paths.subList(0, paths.size() - 1).stream()
            .takeWhile(it -> !new File(it).exists())
            .toList();
    String path = paths.get(missing.size());
    try {
      for (String neighbour : path.contains("/") ? neighbours : List.<String>of()) {
        File beside = new File(new File(path).getParentFile(), neighbour);
        if (beside.exists()) {
          SharedLibrary.loadGlobally(beside.getPath());
        }
      }
      return SharedLibrary.load(path);
    } catch (RdmaException e) {
      String alsoTried = missing.isEmpty() ? "" : "; there is no " + String.join(" or ", missing);
      throw new RdmaException(e.kind(), fix + " (" + e.getMessage() + alsoTried + ")");
    }
  }
}
