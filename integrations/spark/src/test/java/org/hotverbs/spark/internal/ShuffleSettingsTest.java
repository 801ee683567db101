package org.hotverbs.spark.internal;

import static org.hotverbs.spark.internal.Cluster.conf;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ShuffleSettingsTest {
  @Test
  void valuesMayHaveAnyCaseAndStraySpaces() {
    ShuffleSettings settings =
        ShuffleSettings.of(
            conf("fallback", " FALSE\r", "memory", " 64M ", "threads", "3 ", "retryWait", "2MIN"));

    assertFalse(settings.fallback());
    assertEquals(64 << 20, settings.memoryBytes());
    assertEquals(3, settings.threads());
    assertEquals(Duration.ofMinutes(2), settings.retryWait());
  }

  @ParameterizedTest
  @CsvSource({
    "fallback, no, true or false",
    "udp, '', true or false",
    "port, 70000, a number from 0 to 65535",
    "memory, 32, a size from 8m to 1g",
    "memory, 1.5g, a size from 8m to 1g",
    "maxPeers, many, a number from 1 to 8000",
    "threads, 0, a number from 1 to 256",
    "connectTimeout, 10ms, a time from 1s to 12h",
    "idleTimeout, soon, a time from 1s to 12h"
  })
  void aBadValueIsNamedWithWhatItsKeyTakes(String name, String value, String wanted) {
    IllegalArgumentException refusal =
        assertThrows(IllegalArgumentException.class, () -> ShuffleSettings.of(conf(name, value)));

    assertEquals(
        "spark.hotverbs." + name + " must be " + wanted + ", not '" + value + "'",
        refusal.getMessage());
  }

  @Test
  void aNetworkTimeoutOfMonthsIsCutToWhatChannelsTake() {
    assertEquals(
        Duration.ofHours(12),
        ShuffleSettings.of(conf("spark.network.timeout", "10000000")).networkTimeout());
  }

  @Test
  void aMisspeltKeyIsFound() {
    assertEquals(
        List.of("spark.hotverbs.maxpeers"),
        ShuffleSettings.unknownKeys(conf("maxpeers", "1", "udp", "true")));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "spark.network.crypto.enabled",
        "spark.authenticate.enableSaslEncryption",
        "spark.network.sasl.serverAlwaysEncrypt",
        "spark.ssl.rpc.enabled"
      })
  void itEncryptsWhereSparkDoes(String key) {
    assertTrue(ShuffleSettings.of(conf(key, "True")).encrypted());
    assertFalse(
        ShuffleSettings.of(conf(key, "false", "spark.io.encryption.enabled", "true")).encrypted());
  }
}
