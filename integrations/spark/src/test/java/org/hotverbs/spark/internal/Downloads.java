package org.hotverbs.spark.internal;

import java.nio.file.Path;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.spark.network.shuffle.DownloadFile;
import org.apache.spark.network.shuffle.DownloadFileManager;
import org.apache.spark.network.shuffle.SimpleDownloadFile;
import org.apache.spark.network.util.TransportConf;

/** A task's files for the blocks that it fetches to disk. */
class Downloads implements DownloadFileManager {
  final Queue<DownloadFile> kept = new ConcurrentLinkedQueue<>();
  private final Path folder;

  Downloads(Path folder) {
    this.folder = folder;
  }

  @Override
  public DownloadFile createTempFile(TransportConf conf) {
    return new SimpleDownloadFile(folder.resolve(UUID.randomUUID().toString()).toFile(), conf);
  }

  @Override
  public boolean registerTempFileToClean(DownloadFile file) {
    return kept.add(file);
  }
}
