package org.hotverbs.settings;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.hotverbs.manager.Settings;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTextTest {
  private static final Map<String, String> OLD = Map.of(Settings.GRACE_MILLIS, "7");

  private final List<String> problems = new ArrayList<>();

  private Map<String, String> read(String text, String charset) {
    return SettingsText.check(
        SettingsText.parse(Charset.forName(charset).encode(text)),
        OLD,
        Settings.KEYS,
        problems::add);
  }

  @ParameterizedTest
  @CsvSource({"UTF-8, ''", "UTF-8, \uFEFF", "UTF-16, ''", "UTF-16LE, \uFEFF", "ISO-8859-1, ''"})
  void aFileAsPeopleSaveItReadsLikeACleanOne(String charset, String mark) {
    assertEquals(
        Map.of(Settings.GRACE_MILLIS, "5"),
        read(
            mark
                + "# café\r\n\r\n  Hotverbs.Grace.Millis"
                + (charset.startsWith("UTF") ? "\u00a0" : " ")
                + "= 5 \t\r\n",
            charset));
    assertEquals(List.of(), problems);
  }

  @Test
  void aBadValueIsNamedAndOnlyItsOldValueStays() {
    assertEquals(
        Map.of(Settings.GRACE_MILLIS, "7", Settings.RESCAN_MILLIS, "9"),
        read("hotverbs.grace.millis=5s\nhotverbs.rescan.millis=9", "UTF-8"));
    assertEquals(
        List.of(
            "bad setting hotverbs.grace.millis=5s: give whole milliseconds from 1 to 86400000; the old value 7 stays"),
        problems);
  }

  @Test
  void aMistypedKeyIsNamedAndResetsNothing() {
    assertEquals("7", read("hotverbs.grace.milis=5", "UTF-8").get(Settings.GRACE_MILLIS));
    assertTrue(problems.get(0).startsWith("unknown key hotverbs.grace.milis"));
    assertEquals(Map.of(), read("", "UTF-8"));
  }

  @ParameterizedTest
  @CsvSource({
    "hotverbs.sysfs=/nonexistent, no such folder",
    "hotverbs.dev=/dev/null, no such folder",
    "hotverbs.state=/tmp, serve --state",
    "hotverbs.native.calls=jna, system property"
  })
  void whatAFileCannotSetIsNamedAndNotApplied(String line, String hint) {
    assertEquals(Map.of(), read(line, "UTF-8"));
    assertEquals(1, problems.size());
    assertTrue(problems.get(0).contains(hint), problems.get(0));
  }

  @Test
  void whatIsNoTextIsRefused() {
    assertThrows(IllegalArgumentException.class, () -> read("a=b", "UTF-16LE"));
    assertThrows(
        IllegalArgumentException.class,
        () -> read("#".repeat(SettingsText.MAX_BYTES + 1), "UTF-8"));
  }
}
