import os

from predraw.support.store import Store, content_key

KEYS = [content_key(str(number)) for number in range(11)]


def path_of(folder, key):
    return folder / key[:2] / key


def test_a_key_tells_where_its_parts_end():
    assert len({content_key("ab", "c"), content_key("a", "bc"), content_key("abc"), content_key("\udcff")}) == 4


def test_a_damaged_or_misplaced_entry_is_a_miss(tmp_path):
    store = Store(tmp_path, None)
    store.save(KEYS[0], b"two\nlines")
    store.save(KEYS[1], b"")
    assert [store.load(key) for key in KEYS[:3]] == [b"two\nlines", b"", None]
    entry = path_of(tmp_path, KEYS[0]).read_bytes()
    path_of(tmp_path, KEYS[0]).write_bytes(entry[:-1])
    path_of(tmp_path, KEYS[1]).write_bytes(entry)
    assert [store.load(key) for key in KEYS[:2]] == [None, None]


def test_the_entries_used_longest_ago_go_and_other_files_stay(tmp_path):
    store = Store(tmp_path, 10 * 4096)
    for age, key in enumerate(KEYS[:10]):
        store.save(key, b"x")
        os.utime(path_of(tmp_path, key), (age, age))
    (notes := tmp_path / KEYS[0][:2] / "notes.txt").write_text("mine")
    os.utime(notes, (0, 0))
    store.load(KEYS[0])
    store.save(KEYS[10], b"x")
    assert [key for key in KEYS if store.load(key) is None] == KEYS[1:4]
    assert notes.exists()


def test_a_folder_that_cannot_be_made_only_misses(tmp_path):
    (tmp_path / "file").touch()
    store = Store(tmp_path / "file" / "store", 1 << 20)
    store.save(KEYS[0], b"x")
    assert store.load(KEYS[0]) is None
