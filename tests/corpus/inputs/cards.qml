// Turns a clipped, layered card a step further in each frame, so that no picture depends on the clock or on when the X
// server asks for one.
import QtQuick

Window {
    id: window
    property int frame: 0
    width: 320; height: 200; visible: true; color: "#204080"
    onAfterAnimating: frame++
    onFrameSwapped: frame < 10 ? update() : Qt.callLater(Qt.quit)

    Rectangle {
        anchors.centerIn: parent
        width: 200; height: 100; rotation: 10 * window.frame; clip: true
        gradient: Gradient {
            GradientStop { position: 0; color: "white" }
            GradientStop { position: 1; color: "#e0a040" }
        }
        Text { text: "Frame " + window.frame; font.pixelSize: 64; opacity: 0.7; layer.enabled: true }
    }
}
